// Distances are linearised, and the dual simplex method solves the linear programme. Then again
// from there, until the zone narrows no more.
#include "measure/zone.hpp"

#include "measure/descent.hpp"

namespace edgefold::measure {
namespace {

constexpr int kMostExchanges = 200, kMostRounds = 30;

double half_width(const Feet& feet) {
  double most = 0;
  for (const Foot& f : feet)
    most = std::isnan(f.distance) ? HUGE_VAL : std::max(most, std::abs(f.distance));
  return most;
}

// The step that minimises h, where |distance + gradient . step| <= h at every foot, and no part of
// it exceeds `limit`. The unknowns z are the step and then h, and a constraint is row . z >= bound.
template <class Shape>
std::array<double, Shape::size + 1> narrowest_step(const Feet& feet, double limit) {
  constexpr int n = Shape::size;
  using Vector = std::array<double, n + 1>;
  const auto dot = [](const Vector& a, const Vector& b) {
    double sum = 0;
    for (int k = 0; k <= n; ++k) sum += a[k] * b[k];
    return sum;
  };
  // z is the corner of n + 1 constraints, and edges[k] leaves the kth while it keeps to the others.
  // It starts at that of the lower limits and h >= 0.
  Vector z{};
  std::array<Vector, n + 1> edges{};
  for (int k = 0; k <= n; ++k) z[k] = k < n ? -limit : 0, edges[k][k] = 1;

  for (int exchange = 0; exchange < kMostExchanges; ++exchange) {
    stop_if_interrupted();
    Vector row{};
    double worst = 1e-12 * limit;  // by how much it is broken
    for (int k = 0; k < n; ++k)
      if (std::abs(z[k]) - limit > worst)
        worst = std::abs(z[k]) - limit, row = {}, row[k] = z[k] > 0 ? -1 : 1;
    for (const Foot& f : feet) {
      const auto gradient = Shape::gradient(f);
      double distance = f.distance;
      for (int k = 0; k < n; ++k) distance += gradient[k] * z[k];
      if (!(std::abs(distance) - z[n] > worst)) continue;
      worst = std::abs(distance) - z[n], row[n] = 1;
      for (int k = 0; k < n; ++k) row[k] = distance > 0 ? -gradient[k] : gradient[k];
    }

    // Of the edges that mend it, the one that raises h least. Ties go to the steepest.
    int leaving = -1;
    double least = HUGE_VAL;
    for (int k = 0; k <= n; ++k) {
      const double rate = dot(row, edges[k]), cost = (edges[k][n] + 1e-12) / rate;
      if (rate > 1e-9 && cost < least) least = cost, leaving = k;
    }
    if (leaving < 0) break;
    Vector& edge = edges[leaving];
    const double rate = dot(row, edge);
    for (int j = 0; j <= n; ++j) edge[j] /= rate, z[j] += worst * edge[j];
    for (Vector& other : edges) {
      const double part = &other == &edge ? 0 : dot(row, other);
      for (int j = 0; j <= n; ++j) other[j] -= part * edge[j];
    }
  }
  return z;
}

}  // namespace

template <class Shape>
Shape minimum_zone(Shape start, const Points& points) {
  Descent<Shape> at(start, points);
  double width = half_width(at.feet()), limit = 100 * width;
  for (int round = 0; round < kMostRounds && width > 0; ++round) {
    const auto step = narrowest_step<Shape>(at.feet(), limit);
    if (step.back() > width * (1 - 1e-7)) break;
    at.move_to(start.moved(step.data()));
    if (const double narrower = half_width(at.feet()); narrower < width)
      start = at.shape(), width = narrower;
    else
      at.move_to(start), limit /= 4;
  }
  return start;
}

template Line minimum_zone(Line, const Points&);
template Circle minimum_zone(Circle, const Points&);
template Ellipse minimum_zone(Ellipse, const Points&);

}  // namespace edgefold::measure
