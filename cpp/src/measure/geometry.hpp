// Lines, circles and ellipses, in image coordinates. Each has the same members:
//   through(points)  an algebraic fit, exact for `size` points; none if they are degenerate
//   foot(point)      the nearest place on the shape
//   gradient(foot)   the derivatives of that distance by the parameters
//   moved(step)      the shape with `step` added to its parameters
//   perimeter()      0 for a line
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <type_traits>
#include <vector>

#include "base/compiler.hpp"

namespace edgefold::measure {

inline constexpr double kFullTurn = 2 * kHalfTurn;

// Lengths are in px. Points in other units are scaled first; see points.hpp.
struct Point {
  double x, y;
  double nx = 0, ny = 0;  // the unit normal, dark to bright, or zero if it is unknown
  double std = 0;         // across the edge
  float reach = 0;        // errors are correlated over this distance, as the windows share pixels
  float stair = 0;        // the height of the steps that it may have been rounded to
};
using Points = std::vector<Point>;

struct Foot {
  double distance;  // of the point from here: signed, and positive outside
  double nx, ny;    // the unit normal, in which that distance grows
  double u, v;      // where: u px along a line, or on a curve the unit vector that maps to here
};

inline double norm(double x, double y) { return std::max(std::sqrt(x * x + y * y), 1e-150); }
inline double gap(const Point& a, const Point& b) { return norm(a.x - b.x, a.y - b.y); }

// From one normal to the other, in radians from +x to +y.
inline double turn_between(const Point& a, const Point& b) {
  return std::atan2(a.nx * b.ny - a.ny * b.nx, a.nx * b.nx + a.ny * b.ny);
}

// Parameters: a shift along the normal, and a turn about (x, y).
struct Line {
  static constexpr int size = 2;
  double x, y, dx, dy;  // a point on it, and its unit direction

  static std::optional<Line> through(const Points& points);
  Foot foot(const Point& p) const {
    return {(p.y - y) * dx - (p.x - x) * dy, -dy, dx, (p.x - x) * dx + (p.y - y) * dy, 0};
  }
  static std::array<double, size> gradient(const Foot& f) { return {-1, -f.u}; }
  Line moved(const double* step) const;
  double perimeter() const { return 0; }
};

struct Circle {
  static constexpr int size = 3;
  double x, y, radius;

  static std::optional<Circle> through(const Points& points);
  Foot foot(const Point& p) const {
    const double r = norm(p.x - x, p.y - y), inverse = 1 / r;
    const double u = (p.x - x) * inverse, v = (p.y - y) * inverse;
    return {r - radius, u, v, u, v};
  }
  static std::array<double, size> gradient(const Foot& f) { return {-f.nx, -f.ny, -1}; }
  Circle moved(const double* step) const { return {x + step[0], y + step[1], radius + step[2]}; }
  double perimeter() const { return kFullTurn * radius; }
};

// The image of the unit circle under a symmetric matrix. The parameters are the centre and that
// matrix's xx, xy and yy, which, unlike an angle, stay well defined when the axes are equal.
struct Ellipse {
  static constexpr int size = 5;
  double x, y, major, minor, dx, dy;  // (dx, dy) is the unit direction of the major axis

  static std::optional<Ellipse> through(const Points& points);
  Foot foot(const Point& p) const;
  static std::array<double, size> gradient(const Foot& f) {
    return {-f.nx, -f.ny, -f.nx * f.u, -f.nx * f.v - f.ny * f.u, -f.ny * f.v};
  }
  Ellipse moved(const double* step) const;
  double perimeter() const;
};

// An ellipse whose feet are right to first order, which is all that a narrow band needs. The true
// foot of a point far from a thin ellipse takes twenty times as long.
struct RoughEllipse : Ellipse {
  RoughEllipse(const Ellipse& exact = {}) : Ellipse(exact) {}

  Foot foot(const Point& p) const {
    const double u = (p.x - x) * dx + (p.y - y) * dy, v = (p.y - y) * dx - (p.x - x) * dy;
    // The level is major * minor on the ellipse, and grows in proportion from its centre.
    const double c = u * minor, s = v * major, level = norm(c, s), inverse = 1 / level;
    const double to_unit = 1 / norm(c * minor, s * major);
    const double nu = c * minor * to_unit, nv = s * major * to_unit;
    return {(level - major * minor) * level * to_unit, nu * dx - nv * dy, nu * dy + nv * dx,
            (c * dx - s * dy) * inverse, (c * dy + s * dx) * inverse};
  }
};

template <class Shape>
using Rough = std::conditional_t<std::is_same_v<Shape, Ellipse>, RoughEllipse, Shape>;

// Whether the point's edge runs along the shape: its normal is unknown, or within the angle of this
// cosine, either way.
inline bool runs_along(const Point& p, const Foot& f, double least_cosine = 0.85) {
  return (p.nx == 0 && p.ny == 0) || std::abs(p.nx * f.nx + p.ny * f.ny) > least_cosine;
}

template <class Shape>
double rms_from(const Shape& shape, const Points& points) {
  double sum = 0;
  for (const Point& p : points) sum += std::pow(shape.foot(p).distance, 2);
  return std::sqrt(sum / points.size());
}

template <int N>
using Matrix = std::array<double, N * N>;  // by rows

// Solves a x = b in place, for a symmetric positive definite matrix, of which the lower triangle is
// read. False if it is singular to working precision.
template <int N>
bool solve(const Matrix<N>& a, double* b);

// The sums of a weighted linear least-squares problem.
template <int N>
struct NormalEquations {
  Matrix<N> matrix{};  // its lower triangle
  std::array<double, N> right{};

  void add(const std::array<double, N>& row, double value, double weight = 1) {
    for (int i = 0; i < N; ++i) {
      for (int j = 0; j <= i; ++j) matrix[i * N + j] += weight * row[i] * row[j];
      right[i] += weight * row[i] * value;
    }
  }
  std::optional<std::array<double, N>> solution() const {
    auto x = right;
    return solve<N>(matrix, x.data()) ? std::optional(x) : std::nullopt;
  }
};

}  // namespace edgefold::measure
