#include "measure/caliper.hpp"

#include <algorithm>
#include <cmath>

#include "base/threads.hpp"
#include "measure/fit.hpp"

namespace edgefold::measure {
namespace {

constexpr double kLeastCosine = 0.45;  // an edge may be a little over 60 degrees from square
constexpr double kGap = 1.2;           // px between the points of different edges

// From here on, x is along the segment and y across it.
double tangent_crossing(const Point& p) { return p.x + p.y * p.ny / p.nx; }

Points in_strip(const Points& points, const Line& axis, double length, double width, int polarity) {
  Points strip;
  for (const Point& p : points) {
    const Point q{axis.along(p),
                  axis.distance(p),
                  p.std,
                  p.reach,
                  p.nx * axis.dx + p.ny * axis.dy,
                  p.ny * axis.dx - p.nx * axis.dy};
    if (std::abs(q.y) <= width / 2 && q.nx * polarity > kLeastCosine && q.x > -width &&
        q.x < length + width)
      strip.push_back(q);
  }
  InterruptPoll poll;
  std::sort(strip.begin(), strip.end(), [&](const Point& a, const Point& b) {
    poll();
    return tangent_crossing(a) < tangent_crossing(b);
  });
  return strip;
}

// The shape's crossing nearest to `x`, by Newton's method, and its error.
template <class Shape>
std::optional<Crossing> cross(const Fit<Shape>& found, double x, int polarity) {
  std::array<double, Shape::size> gradient;
  const auto at = [&](double t) {
    return found.shape.distance({t, 0, 0, 0, 0, 0}, gradient.data());
  };
  const auto slope = [&] { return (at(x + 0.01) - at(x - 0.01)) / 0.02; };
  for (int step = 0; step < 6; ++step) x -= at(x) / slope();
  if (!(std::abs(at(x)) < 1e-4)) return {};
  double variance = 0;
  for (int k = 0; k < Shape::size; ++k)
    for (int l = 0; l < Shape::size; ++l)
      variance += gradient[k] * found.covariance[k * Shape::size + l] * gradient[l];
  return Crossing{x, std::sqrt(std::max(variance, 0.0)) / std::abs(slope()), polarity};
}

std::optional<Crossing> locate(const Points& edge, double width, int polarity) {
  const auto [low, high] = std::minmax_element(
      edge.begin(), edge.end(), [](const Point& a, const Point& b) { return a.y < b.y; });
  // Specks, and edges that stop short of the segment, do not count.
  if (edge.size() < std::max(2.0, width / 4) || low->y > 0.5 || high->y < -0.5) return {};
  const double guess = tangent_crossing(edge[edge.size() / 2]);
  // A line through a curved edge would cut the corner, so a significant curve is followed.
  if (const auto arc = fit<Circle>(edge);
      arc && arc->shape.radius > 2 * std::sqrt(arc->covariance[8]))
    if (const auto crossing = cross(*arc, guess, polarity)) return crossing;
  const auto line = fit<Line>(edge);
  return line ? cross(*line, guess, polarity) : std::nullopt;
}

}  // namespace

std::vector<Crossing> caliper(const Points& points, const Line& axis, double length, double width) {
  std::vector<Crossing> crossings;
  for (const int polarity : {1, -1}) {
    const Points strip = in_strip(points, axis, length, width, polarity);
    for (auto first = strip.begin(), last = first; first != strip.end(); first = last) {
      do ++last;
      while (last != strip.end() && tangent_crossing(*last) - tangent_crossing(last[-1]) < kGap);
      const auto crossing = locate({first, last}, width, polarity);
      if (crossing && crossing->position >= 0 && crossing->position <= length)
        crossings.push_back(*crossing);
    }
  }
  std::sort(crossings.begin(), crossings.end(),
            [](const Crossing& a, const Crossing& b) { return a.position < b.position; });
  return crossings;
}

}  // namespace edgefold::measure
