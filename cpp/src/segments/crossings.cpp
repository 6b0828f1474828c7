#include "segments/crossings.hpp"

#include <optional>

#include "segments/marks.hpp"

namespace edgefold::segments {
namespace {

constexpr double kMarkSpacing = 12;  // px

Marks marks_along(const std::vector<Piece>& pieces) {
  const Vec2 origin = pieces[0].stroke.start;
  std::vector<Mark> marks;
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    const Stroke& stroke = pieces[k].stroke;
    const int steps = 1 + static_cast<int>(stroke.length() / kMarkSpacing);
    const Vec2 step = 1.0 / steps * (stroke.end - stroke.start);
    for (int i = 0; i <= steps; ++i) marks.push_back(Mark::at(stroke.start + i * step - origin, k));
  }
  return {marks, origin};
}

// `outward` is 1 for the stroke's end, and -1 for its start.
std::optional<Vec2> crossing(const Stroke& stroke, double outward, const std::vector<Piece>& pieces,
                             Marks& bodies) {
  const Vec2 end = outward > 0 ? stroke.end : stroke.start, ahead = outward * stroke.ahead;
  const double rounding = stroke.rounding(), most_growth = kMostGrowth * stroke.length();
  double least = HUGE_VAL;
  std::optional<Vec2> best;
  bodies.near(end, rounding + std::max(rounding, kMarkSpacing / 2) * 0.75, [&](std::int32_t k) {
    const Stroke& other = pieces[k].stroke;
    const double sine = cross(ahead, other.ahead), inverse = 1 / sine;
    if (std::abs(sine) < kLeastSine) return;
    // How far a tip is cut short grows as the cotangent of half its angle.
    const double move = other.offset(end) * inverse,
                 along = dot(end + move * ahead - other.start, other.ahead),
                 beyond = std::max({-along, along - other.length(), 0.0}),
                 sharpness = (1 + std::abs(dot(ahead, other.ahead))) * std::abs(inverse),
                 reach = rounding * std::min(sharpness, kSharpTip), cost = std::abs(move) + beyond;
    if ((cost < least) & (move > -rounding / 2) & (move < most_growth) &
        (std::max(move, beyond) < reach))
      least = cost, best = end + move * ahead;
  });
  return best;
}

}  // namespace

void end_at_crossings(std::vector<Piece>& pieces) {
  if (pieces.empty()) return;
  Marks bodies = marks_along(pieces);
  std::vector<Piece> moved = pieces;
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    if (const auto start = crossing(pieces[k].stroke, -1, pieces, bodies))
      moved[k].stroke.start = *start, moved[k].starts_at_crossing = true;
    if (const auto end = crossing(pieces[k].stroke, 1, pieces, bodies))
      moved[k].stroke.end = *end, moved[k].ends_at_crossing = true;
  }
  pieces = std::move(moved);
}

}  // namespace edgefold::segments
