// Lines, circles and ellipses, in image coordinates. Each has the same members:
//   through(points)  an algebraic fit, exact for `size` points; none if they are degenerate
//   distance(point)  signed and geometric, in px
//   distance(point, gradient)  the same, and its derivatives by the parameters
//   moved(step)      the shape with `step` added to its parameters
#pragma once

#include <array>
#include <optional>
#include <vector>

namespace edgefold::measure {

struct Point {
  double x, y;
  double std;     // px, across the edge
  double reach;   // px; errors are correlated over this distance, as the windows share pixels
  double nx, ny;  // the unit normal, dark to bright
};
using Points = std::vector<Point>;

// Parameters: a shift along the normal, and a turn about (x, y).
struct Line {
  static constexpr int size = 2;
  double x, y, dx, dy;  // a point on it, and its unit direction

  static std::optional<Line> through(const Points& points);
  double distance(const Point& p, double* gradient = nullptr) const;
  Line moved(const double* step) const;
  double along(const Point& p) const { return (p.x - x) * dx + (p.y - y) * dy; }
};

struct Circle {
  static constexpr int size = 3;
  double x, y, radius;

  static std::optional<Circle> through(const Points& points);
  double distance(const Point& p, double* gradient = nullptr) const;
  Circle moved(const double* step) const;
};

// The image of the unit circle under a symmetric matrix. The parameters are the centre and that
// matrix's xx, xy and yy, which, unlike an angle, stay well defined when the axes are equal.
struct Ellipse {
  static constexpr int size = 5;
  double x, y, major, minor, dx, dy;  // (dx, dy) is the unit direction of the major axis

  static std::optional<Ellipse> through(const Points& points);
  double distance(const Point& p, double* gradient = nullptr) const;
  Ellipse moved(const double* step) const;
};

// Solves a x = b in place, for a symmetric positive definite n x n matrix with n <= 5. False if
// the matrix is singular to working precision.
bool solve(int n, const double* a, double* b);

// The sums of a weighted linear least-squares problem.
template <int N>
struct NormalEquations {
  std::array<double, N * N> matrix{};
  std::array<double, N> right{};

  void add(const std::array<double, N>& row, double value, double weight = 1) {
    for (int i = 0; i < N; ++i) {
      for (int j = 0; j < N; ++j) matrix[i * N + j] += weight * row[i] * row[j];
      right[i] += weight * row[i] * value;
    }
  }
  std::optional<std::array<double, N>> solution() const {
    auto x = right;
    return solve(N, matrix.data(), x.data()) ? std::optional(x) : std::nullopt;
  }
};

}  // namespace edgefold::measure
