// The fits of single shapes take no options, and are in measure/fit_results.cpp.
#include "edgefold/fits.hpp"

#include <stdexcept>
#include <string>

#include "api/checks.hpp"
#include "measure/caliper.hpp"
#include "measure/find_shapes.hpp"
#include "measure/points.hpp"

namespace ef {

namespace measure = edgefold::measure;

std::vector<Shape> shapes(const Edges& edges, int threads) {
  edgefold::api::check_threads(threads);
  return measure::find_shapes(edges, threads);
}

std::vector<Crossing> caliper(const Edges& edges, Position start, Position end, double width) {
  constexpr double kLeastWidth = 3;  // px; a narrower strip may hold only one point of an edge
  const double length = std::hypot(end.x - start.x, end.y - start.y);
  if (!std::isfinite(length)) throw std::invalid_argument("start and end must be finite");
  if (length == 0) throw std::invalid_argument("start and end must differ");
  edgefold::api::check_amount("width", width);
  if (width < kLeastWidth)
    throw std::invalid_argument("width must be at least 3 px, got " + std::to_string(width));

  const measure::Line axis{start.x, start.y, (end.x - start.x) / length,
                           (end.y - start.y) / length};
  std::vector<Crossing> crossings;
  for (const auto& c : measure::caliper(measure::points_to_fit(edges), axis, length, width)) {
    crossings.push_back({c.position, c.std, c.polarity, axis.x + c.position * axis.dx,
                         axis.y + c.position * axis.dy});
  }
  return crossings;
}

}  // namespace ef
