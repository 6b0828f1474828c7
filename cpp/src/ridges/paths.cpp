#include "ridges/paths.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "ridges/joining.hpp"

namespace edgefold::ridges {
namespace {

void check(const LinePoints& points) {
  constexpr double kFarthest = 1 << 21;
  for (std::int32_t i = 0; i < points.count; ++i) {
    if (!(std::abs(points.x[i]) < kFarthest && std::abs(points.y[i]) < kFarthest &&
          std::isfinite(points.angle[i]) && std::isfinite(points.width[i])))
      throw std::invalid_argument("paths need finite points of one image");
  }
}

// The runs of points that already follow each other.
Contours chains_in(const LinePoints& points) {
  Contours chains;
  chains.order.resize(points.count);
  std::iota(chains.order.begin(), chains.order.end(), 0);
  Vec2 last{};
  for (std::int32_t i = 1; i < points.count; ++i) {
    const Vec2 step = points.place(i) - points.place(i - 1);
    const bool goes_on = dot(step, step) < 1.1 * 1.1 * kTouching * kTouching &&
                         points.is_dark(i) == points.is_dark(i - 1) && dot(step, last) >= 0;
    if (!goes_on) chains.offsets.push_back(i);
    last = goes_on ? step : Vec2{};
  }
  if (points.count > 0) chains.offsets.push_back(points.count);
  chains.closed.resize(chains.offsets.size() - 1);
  return chains;
}

void measure(const LinePoints& points, Paths& paths) {
  for (std::size_t k = 0; k < paths.closed.size(); ++k) {
    const std::int32_t *const first = &paths.order[paths.offsets[k]], *const end =
                                                                          paths.order.data() +
                                                                          paths.offsets[k + 1];
    const auto [start, stop] = paths.ends_at[k];
    Vec2 last =
        start >= 0 ? paths.junctions[start] : points.place(paths.closed[k] ? end[-1] : *first);
    double length = 0, widths = 0;
    for (const std::int32_t* i = first; i < end; last = points.place(*i++))
      length += norm(points.place(*i) - last), widths += points.width[*i];
    paths.lengths.push_back(length + (stop >= 0 ? norm(paths.junctions[stop] - last) : 0));
    paths.widths.push_back(widths / (end - first));
  }
}

}  // namespace

Paths trace_paths(const LinePoints& points) {
  check(points);
  Contours chains = chains_in(points);
  // Lone points only reach those that touch them, and the chains that they make reach farther.
  if (const bool out_of_order = 4 * chains.closed.size() > chains.order.size(); out_of_order)
    chains = join_across_gaps(points, chains);
  const Contours strands = join_across_gaps(points, chains);
  Paths paths = join_at_junctions(points, strands, find_junctions(points, strands));
  measure(points, paths);
  return paths;
}

}  // namespace edgefold::ridges
