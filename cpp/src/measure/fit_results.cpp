#include "measure/fit_results.hpp"

namespace edgefold::measure {
namespace {

template <class Shape>
ef::Fit common_part(const Fit<Shape>& found, double unit) {
  return {unit * found.shape.x, unit * found.shape.y, unit * found.rms, found.inliers};
}

// As displayed, in (-pi/2, pi/2].
double axis_angle(double dx, double dy) {
  const double angle = std::remainder(-std::atan2(dy, dx), kHalfTurn);
  return angle > -kHalfTurn / 2 ? angle + 0.0 : kHalfTurn / 2;  // adding 0 turns -0 into 0
}

}  // namespace

ef::LineFit result_of(const Fit<Line>& found, const ScaledPoints& scaled) {
  const auto& [points, unit] = scaled;
  const double angle = axis_angle(found.shape.dx, found.shape.dy);
  const Line line{found.shape.x, found.shape.y, std::cos(angle), -std::sin(angle)};
  double first = HUGE_VAL, last = -HUGE_VAL;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!found.inliers[i]) continue;
    const double along = line.foot(points[i]).u;
    first = std::min(first, along), last = std::max(last, along);
  }
  return {common_part(found, unit),
          angle,
          {unit * (line.x + first * line.dx), unit * (line.y + first * line.dy)},
          {unit * (line.x + last * line.dx), unit * (line.y + last * line.dy)},
          found.std_of({unit, 0}),
          found.std_of({0, 1}),
          unit * found.form};
}

ef::CircleFit result_of(const Fit<Circle>& found, const ScaledPoints& scaled) {
  const double unit = scaled.unit;
  return {common_part(found, unit),   unit * found.shape.radius,  found.std_of({unit, 0, 0}),
          found.std_of({0, unit, 0}), found.std_of({0, 0, unit}), unit * found.form};
}

ef::EllipseFit result_of(const Fit<Ellipse>& found, const ScaledPoints& scaled) {
  const double unit = scaled.unit;
  const auto [x, y, major, minor, c, s] = found.shape;
  // The parameters are the centre and a symmetric matrix. Turned to the ellipse's own axes, that
  // matrix has the semi-axes on its diagonal and (major - minor) x angle off it.
  const double shear_std = found.std_of({0, 0, -c * s, c * c - s * s, c * s});
  return {common_part(found, unit),
          unit * major,
          unit * minor,
          axis_angle(c, s),
          unit * found.std_of({1, 0, 0, 0, 0}),
          unit * found.std_of({0, 1, 0, 0, 0}),
          unit * found.std_of({0, 0, c * c, 2 * c * s, s * s}),
          unit * found.std_of({0, 0, s * s, -2 * c * s, c * c}),
          shear_std / std::max({major - minor, shear_std / (kHalfTurn / 2), 1e-300}),
          unit * found.form};
}

}  // namespace edgefold::measure
