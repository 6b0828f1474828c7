#include "measure/shapes.hpp"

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
    stop_if_interrupted();
    for (const Point& p : points) unit += (p.x - x) * (p.x - x) + (p.y - y) * (p.y - y);
    unit = std::sqrt(unit / points.size());
  }
};

// Eigenvalues of a symmetric 2 x 2 matrix, and the eigenvector of the larger.
struct Axes {
  double larger, smaller, dx, dy;
};

Axes axes_of(double xx, double xy, double yy) {
  const double mean = (xx + yy) / 2, gap = std::hypot((xx - yy) / 2, xy);
  const double angle = std::atan2(2 * xy, xx - yy) / 2;
  return {mean + gap, mean - gap, std::cos(angle), std::sin(angle)};
}

double norm(double x, double y) { return std::max(std::sqrt(x * x + y * y), 1e-150); }

}  // namespace

bool solve(int n, const double* a, double* b) {
  using Matrix = Eigen::Matrix<double, 5, 5>;
  using Vector = Eigen::Matrix<double, 5, 1>;
  // A unit diagonal makes the test of the pivots independent of the parameters' units.
  Matrix matrix = Matrix::Identity();
  Vector right = Vector::Zero(), unit = Vector::Ones();
  for (int i = 0; i < n; ++i) unit[i] = 1 / std::sqrt(a[i * n + i]), right[i] = b[i] * unit[i];
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) matrix(i, j) = a[i * n + j] * unit[i] * unit[j];
  const Eigen::LLT<Matrix> factors(matrix);
  if (factors.info() != Eigen::Success || !(factors.matrixLLT().diagonal().array() > 1e-7).all())
    return false;
  factors.solveInPlace(right);
  for (int i = 0; i < n; ++i) b[i] = right[i] * unit[i];
  return right.allFinite();
}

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

double Line::distance(const Point& p, double* gradient) const {
  if (gradient) gradient[0] = -1, gradient[1] = -along(p);
  return (p.y - y) * dx - (p.x - x) * dy;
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

double Circle::distance(const Point& p, double* gradient) const {
  const double r = norm(p.x - x, p.y - y);
  if (gradient) gradient[0] = (x - p.x) / r, gradient[1] = (y - p.y) / r, gradient[2] = -1;
  return r - radius;
}

Circle Circle::moved(const double* step) const {
  return {x + step[0], y + step[1], radius + step[2]};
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

double Ellipse::distance(const Point& p, double* gradient) const {
  const double u = (p.x - x) * dx + (p.y - y) * dy, v = (p.y - y) * dx - (p.x - x) * dy;
  // The foot (major c, minor s) is sought in the first quadrant. Each pass moves it to the
  // nearest point of its own osculating circle, whose centre is (eu, ev).
  const double focus2 = major * major - minor * minor;
  double c = std::abs(u) / major + 1e-9, s = std::abs(v) / minor + 1e-9;
  for (int pass = 0;; ++pass) {
    const double length = norm(c, s);
    c /= length, s /= length;
    if (pass == 3) break;
    const double eu = focus2 * c * c * c / major, ev = -focus2 * s * s * s / minor;
    const double qu = std::abs(u) - eu, qv = std::abs(v) - ev;
    const double ratio = norm(major * c - eu, minor * s - ev) / norm(qu, qv);
    c = std::clamp((eu + ratio * qu) / major, 1e-12, 1.0);
    s = std::clamp((ev + ratio * qv) / minor, 1e-12, 1.0);
  }
  c = std::copysign(c, u), s = std::copysign(s, v);
  const double length = norm(minor * c, major * s);
  const double nu = minor * c / length, nv = major * s / length;
  if (gradient) {
    const double nx = nu * dx - nv * dy, ny = nu * dy + nv * dx;
    const double cx = c * dx - s * dy, cy = c * dy + s * dx;
    gradient[0] = -nx, gradient[1] = -ny;
    gradient[2] = -nx * cx, gradient[3] = -nx * cy - ny * cx, gradient[4] = -ny * cy;
  }
  return nu * (u - major * c) + nv * (v - minor * s);
}

Ellipse Ellipse::moved(const double* step) const {
  const double gap = major - minor;
  const Axes axes = axes_of(minor + gap * dx * dx + step[2], gap * dx * dy + step[3],
                            minor + gap * dy * dy + step[4]);
  // A step past a flat ellipse gives NaN distances, and so is refused.
  return {x + step[0], y + step[1], axes.larger, axes.smaller > 0 ? axes.smaller : NAN,
          axes.dx,     axes.dy};
}

}  // namespace edgefold::measure
