#include "ridges/line_end.hpp"

#include <algorithm>

#include "ridges/tuning.hpp"

namespace edgefold::ridges {

LineEnd end_of(const LinePoints& points, const Contours& runs, std::int32_t end, int skipped) {
  const std::int32_t* const order = &runs.order[runs.offsets[end / 2]];
  const int count = static_cast<int>(runs.offsets[end / 2 + 1] - runs.offsets[end / 2]),
            side = end % 2;
  const auto inward = [&](int steps) {
    steps = std::min(steps + std::min(skipped, count / 3), count - 1);
    return order[side ? count - 1 - steps : steps];
  };
  // The last points swell and bend where they meet another line, so those farther in have the say.
  const std::int32_t own = inward(0);
  const int depth = 4 + static_cast<int>(2 * std::clamp(points.width[own], 1.0f, tuning::kWidest));
  const std::int32_t inner = inward(depth);
  const float width =
      std::clamp(std::min(points.width[own], points.width[inner]), 1.0f, tuning::kWidest);

  Vec2 ahead = points.place(own) - points.place(inner);
  if (norm(ahead) < 1.5) {
    const Vec2 tangent{std::cos(points.angle[own]), -std::sin(points.angle[own])};
    ahead = ((own == inner ? side : dot(tangent, ahead) > 0) ? 1 : -1) * tangent;
  }
  const double reach = std::min(tuning::kLeastReach + tuning::kReachInWidths * width,
                                kTouching + tuning::kReachOfPoint * count);
  return {points.place(own), 1 / norm(ahead) * ahead, width, reach, points.is_dark(own)};
}

}  // namespace edgefold::ridges
