#include "measure/geometry.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "base/threads.hpp"

namespace edgefold::measure {
namespace {

// The centroid and RMS radius, which condition the algebraic fits.
struct Frame {
  double x = 0, y = 0, unit = 0;

  explicit Frame(const Points& points) {
    for (const Point& p : points) x += p.x, y += p.y;
    x /= points.size(), y /= points.size();
    for (const Point& p : points) unit += (p.x - x) * (p.x - x) + (p.y - y) * (p.y - y);
    unit = std::sqrt(unit / points.size());
  }
};

// Eigenvalues of a symmetric 2 x 2 matrix, and the eigenvector of the larger.
struct Axes {
  double larger, smaller, dx, dy;
};

Axes axes_of(double xx, double xy, double yy) {
  const double mean = (xx + yy) / 2, half = std::hypot((xx - yy) / 2, xy);
  const double angle = std::atan2(2 * xy, xx - yy) / 2;
  return {mean + half, mean - half, std::cos(angle), std::sin(angle)};
}

// The cosine and sine of the eccentric anomaly nearest to (u, v), however far off that is. It is
// sought in the first quadrant. Each pass moves it to the nearest point of its own osculating
// circle, whose centre is (eu, ev).
std::array<double, 2> nearest_anomaly(double major, double minor, double u, double v) {
  const double focus2 = major * major - minor * minor;
  double c = std::abs(u) / major + 1e-9, s = std::abs(v) / minor + 1e-9;
  for (int pass = 0;; ++pass) {
    const double length = norm(c, s);
    c /= length, s /= length;
    if (pass == 3) return {std::copysign(c, u), std::copysign(s, v)};
    const double eu = focus2 * c * c * c / major, ev = -focus2 * s * s * s / minor;
    const double qu = std::abs(u) - eu, qv = std::abs(v) - ev;
    const double ratio = norm(major * c - eu, minor * s - ev) / norm(qu, qv);
    c = std::clamp((eu + ratio * qu) / major, 1e-12, 1.0);
    s = std::clamp((ev + ratio * qv) / minor, 1e-12, 1.0);
  }
}

}  // namespace

template <int N>
bool solve(const Matrix<N>& a, double* b) {
  using Square = Eigen::Matrix<double, N, N, Eigen::RowMajor>;
  using Vector = Eigen::Matrix<double, N, 1>;
  const Eigen::Map<const Square> matrix(a.data());
  Eigen::Map<Vector> right(b);
  // A unit diagonal makes the test of the pivots independent of the parameters' units.
  const Vector unit = matrix.diagonal().cwiseSqrt().cwiseInverse();
  const Eigen::LLT<Square> factors(unit.asDiagonal() * matrix * unit.asDiagonal());
  if (factors.info() != Eigen::Success || !(factors.matrixLLT().diagonal().array() > 1e-7).all())
    return false;
  right = factors.solve(right.cwiseProduct(unit).eval()).cwiseProduct(unit);
  return right.allFinite();
}

template bool solve<Line::size>(const Matrix<Line::size>&, double*);
template bool solve<Circle::size>(const Matrix<Circle::size>&, double*);
template bool solve<Ellipse::size>(const Matrix<Ellipse::size>&, double*);

std::optional<Line> Line::through(const Points& points) {
  const Frame frame(points);
  if (!(frame.unit > 0)) return {};
  double xx = 0, xy = 0, yy = 0;
  InterruptPoll poll;
  for (const Point& p : points) {
    poll();
    const double u = p.x - frame.x, v = p.y - frame.y;
    xx += u * u, xy += u * v, yy += v * v;
  }
  const Axes axes = axes_of(xx, xy, yy);
  return Line{frame.x, frame.y, axes.dx, axes.dy};
}

Line Line::moved(const double* step) const {
  const double c = std::cos(step[1]), s = std::sin(step[1]);
  return {x - step[0] * dy, y + step[0] * dx, c * dx - s * dy, s * dx + c * dy};
}

std::optional<Circle> Circle::through(const Points& points) {
  const Frame frame(points);
  NormalEquations<3> equations;  // of u^2 + v^2 = 2 a u + 2 b v + c
  InterruptPoll poll;
  for (const Point& p : points) {
    poll();
    const double u = (p.x - frame.x) / frame.unit, v = (p.y - frame.y) / frame.unit;
    equations.add({2 * u, 2 * v, 1}, u * u + v * v);
  }
  const auto found = equations.solution();
  if (!found) return {};
  const auto [a, b, c] = *found;
  return Circle{frame.x + frame.unit * a, frame.y + frame.unit * b,
                frame.unit * std::sqrt(a * a + b * b + c)};
}

std::optional<Ellipse> Ellipse::through(const Points& points) {
  const Frame frame(points);
  // The conic (1 - a) u^2 - 2 b u v + (1 + a) v^2 = 2 d u + 2 e v + f has a fixed trace, so the
  // fit does not depend on how the points are turned.
  NormalEquations<5> equations;
  InterruptPoll poll;
  for (const Point& p : points) {
    poll();
    const double u = (p.x - frame.x) / frame.unit, v = (p.y - frame.y) / frame.unit;
    equations.add({u * u - v * v, 2 * u * v, 2 * u, 2 * v, 1}, u * u + v * v);
  }
  const auto found = equations.solution();
  if (!found) return {};
  const auto [a, b, d, e, f] = *found;
  const double determinant = 1 - a * a - b * b;
  if (!(determinant > 1e-9)) return {};
  const double u = ((1 + a) * d + b * e) / determinant, v = (b * d + (1 - a) * e) / determinant;
  const double level = f + d * u + e * v;
  if (!(level > 0)) return {};
  const Axes axes = axes_of(1 - a, -b, 1 + a);
  return Ellipse{frame.x + frame.unit * u,
                 frame.y + frame.unit * v,
                 frame.unit * std::sqrt(level / axes.smaller),
                 frame.unit * std::sqrt(level / axes.larger),
                 -axes.dy,
                 axes.dx};
}

Foot Ellipse::foot(const Point& p) const {
  const double u = (p.x - x) * dx + (p.y - y) * dy, v = (p.y - y) * dx - (p.x - x) * dy;
  // The foot is (major c, minor s). Near the ellipse, one Newton step from the point's own anomaly
  // leaves an error of the step's fourth power in the distance.
  const double inverse = 1 / norm(u * minor, v * major), focus2 = major * major - minor * minor;
  double c = u * minor * inverse, s = v * major * inverse;
  const double slope = focus2 * c * s - major * u * s + minor * v * c;
  const double bend = major * u * c + minor * v * s - focus2 * (c * c - s * s);
  if (std::abs(slope) < 0.01 * bend && bend > 0.5 * minor * minor) {
    const double turn = slope / bend, cosine = 1 - turn * turn * (0.5 - 0.375 * turn * turn);
    const double turned = cosine * (c - turn * s);
    s = cosine * (s + turn * c), c = turned;
  } else {
    const auto anomaly = nearest_anomaly(major, minor, u, v);
    c = anomaly[0], s = anomaly[1];
  }
  const double to_unit = 1 / norm(minor * c, major * s);
  const double nu = minor * c * to_unit, nv = major * s * to_unit;
  return {nu * (u - major * c) + nv * (v - minor * s), nu * dx - nv * dy, nu * dy + nv * dx,
          c * dx - s * dy, c * dy + s * dx};
}

// Ramanujan's approximation.
double Ellipse::perimeter() const {
  return kHalfTurn * (3 * (major + minor) - std::sqrt((3 * major + minor) * (major + 3 * minor)));
}

Ellipse Ellipse::moved(const double* step) const {
  const double excess = major - minor;
  const Axes axes = axes_of(minor + excess * dx * dx + step[2], excess * dx * dy + step[3],
                            minor + excess * dy * dy + step[4]);
  // A step past a flat ellipse gives NaN distances, and so is refused.
  return {x + step[0], y + step[1], axes.larger, axes.smaller > 0 ? axes.smaller : NAN,
          axes.dx,     axes.dy};
}

}  // namespace edgefold::measure
