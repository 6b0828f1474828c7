#include "measure/points.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "base/threads.hpp"

namespace edgefold::measure {
namespace {

constexpr double kLeastStd = 0.003;  // px; the detector's own error on an image without noise

// Errors of neighbours are correlated as 1 - distance / reach. The reach is the fitting window's
// width, which grows with the blur, as softer edges are measured on coarser octaves.
constexpr double kLeastReach = 7;    // px
constexpr double kCoarseBlur = 2.3;  // px; about where the second octave takes over
constexpr double kReachPerBlur = 4.5;

}  // namespace

Points points_to_fit(const ef::Edges& edges) {
  Points points;
  points.reserve(edges.points.size());
  InterruptPoll poll;
  for (const ef::EdgePoint& p : edges.points) {
    poll();
    if (!std::isfinite(p.x + p.y + p.direction + p.blur + p.position_std))
      throw std::invalid_argument("edges must have finite x, y, direction, blur and position_std");
    const double coarse_reach = p.blur > kCoarseBlur ? kReachPerBlur * p.blur : 0;
    points.push_back({p.x, p.y, std::max<double>(p.position_std, kLeastStd),
                      std::max(kLeastReach * edges.scale, coarse_reach), std::cos(p.direction),
                      -std::sin(p.direction)});
  }
  return points;
}

}  // namespace edgefold::measure
