#include "contours/of_edges.hpp"

#include <stdexcept>

namespace edgefold {

Contours trace_contours(const ef::Edges& edges, int threads) {
  const std::size_t count = edges.points.size();
  if (count > INT32_MAX / 2) throw std::invalid_argument("contours are limited to 2^30 points");
  std::vector<double> x(count), y(count);
  std::vector<float> direction(count);
  for (std::size_t i = 0; i < count; ++i) {
    const ef::EdgePoint& point = edges.points[i];
    x[i] = point.x, y[i] = point.y, direction[i] = point.direction;
  }
  const OrientedPoints points{x.data(), y.data(), direction.data(),
                              static_cast<std::int32_t>(count)};
  return trace_contours(points, threads);
}

ef::Edges selection(const ef::Edges& edges, const std::int32_t* first, const std::int32_t* last) {
  ef::Edges chosen{{}, edges.noise, edges.scale};
  chosen.points.reserve(last - first);
  for (; first != last; ++first) chosen.points.push_back(edges.points[*first]);
  return chosen;
}

}  // namespace edgefold
