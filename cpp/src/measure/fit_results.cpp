// The public fits: sizes, angles and standard errors from a shape and its covariance.
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "base/compiler.hpp"
#include "edgefold/fits.hpp"
#include "measure/fit.hpp"
#include "measure/points.hpp"

namespace ef {
namespace {

namespace measure = edgefold::measure;
using edgefold::kHalfTurn;

template <class Model>
measure::Fit<Model> fit_or_throw(const Edges& edges, const std::string& name) {
  const measure::Points points = measure::points_to_fit(edges);
  const std::string count = std::to_string(points.size());
  if (points.size() < Model::size) {
    throw std::invalid_argument(name + " needs at least " + std::to_string(Model::size) +
                                " points, got " + count);
  }
  auto found = measure::fit<Model>(points);
  if (!found) throw std::invalid_argument("these " + count + " points do not determine " + name);
  return std::move(*found);
}

template <class Model>
Fit common_part(const measure::Fit<Model>& found) {
  return {found.shape.x, found.shape.y, found.rms, {found.inliers.begin(), found.inliers.end()}};
}

// The standard error of a weighted sum of the shape's parameters.
template <class Model>
double std_of(const measure::Fit<Model>& found, const std::array<double, Model::size>& weights) {
  double variance = 0;
  for (int i = 0; i < Model::size; ++i) {
    for (int j = 0; j < Model::size; ++j)
      variance += weights[i] * found.covariance[i * Model::size + j] * weights[j];
  }
  return std::sqrt(std::abs(variance));
}

// As displayed, in (-pi/2, pi/2].
double axis_angle(double dx, double dy) {
  const double angle = std::remainder(-std::atan2(dy, dx), kHalfTurn);
  return angle > -kHalfTurn / 2 ? angle + 0.0 : kHalfTurn / 2;  // adding 0 turns -0 into 0
}

}  // namespace

LineFit fit_line(const Edges& edges) {
  const auto found = fit_or_throw<measure::Line>(edges, "a line");
  const measure::Line& line = found.shape;
  const double angle = axis_angle(line.dx, line.dy), dx = std::cos(angle), dy = -std::sin(angle);
  double first = HUGE_VAL, last = -HUGE_VAL;
  for (std::size_t i = 0; i < edges.points.size(); ++i) {
    if (!found.inliers[i]) continue;
    const double along = (edges.points[i].x - line.x) * dx + (edges.points[i].y - line.y) * dy;
    first = std::min(first, along), last = std::max(last, along);
  }
  return {common_part(found),
          angle,
          {line.x + first * dx, line.y + first * dy},
          {line.x + last * dx, line.y + last * dy},
          std_of(found, {1, 0}),
          std_of(found, {0, 1}),
          found.form};
}

CircleFit fit_circle(const Edges& edges) {
  const auto found = fit_or_throw<measure::Circle>(edges, "a circle");
  return {common_part(found),       found.shape.radius,       std_of(found, {1, 0, 0}),
          std_of(found, {0, 1, 0}), std_of(found, {0, 0, 1}), found.form};
}

EllipseFit fit_ellipse(const Edges& edges) {
  const auto found = fit_or_throw<measure::Ellipse>(edges, "an ellipse");
  const auto [x, y, major, minor, c, s] = found.shape;
  // The parameters are the centre and a symmetric matrix. Turned to the ellipse's own axes, that
  // matrix has the semi-axes on its diagonal and (major - minor) x angle off it.
  const double shear_std = std_of(found, {0, 0, -c * s, c * c - s * s, c * s});
  return {common_part(found),
          major,
          minor,
          axis_angle(c, s),
          std_of(found, {1, 0, 0, 0, 0}),
          std_of(found, {0, 1, 0, 0, 0}),
          std_of(found, {0, 0, c * c, 2 * c * s, s * s}),
          std_of(found, {0, 0, s * s, -2 * c * s, c * c}),
          shear_std / std::max({major - minor, shear_std / (kHalfTurn / 2), 1e-300}),
          found.form};
}

}  // namespace ef
