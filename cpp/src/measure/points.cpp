#include "measure/points.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "base/threads.hpp"
#include "measure/robust.hpp"

namespace edgefold::measure {
namespace {

constexpr double kLeastStd = 0.003;  // px; the detector's own error on an image without noise

// Errors of neighbours are correlated as 1 - distance / reach. The reach is the fitting window's
// width, which grows with the blur, as softer edges are measured on coarser octaves.
constexpr double kLeastReach = 7;    // px
constexpr double kCoarseBlur = 2.3;  // px; about where the second octave takes over
constexpr double kReachPerBlur = 4.5;

// An edge with no blur may be from a binary image, and then it climbs in stairs of a pixel.
constexpr double kBinaryBlur = 0.3, kLensBlur = 0.5;

// A stand-in pixel is between these shares of the points' RMS radius, and exact points scatter by
// this much of it.
constexpr double kLeastUnit = 1e-3, kMostUnit = 0.02, kExact = 1e-6;

double rms_radius(const std::vector<ef::Position>& positions) {
  double x = 0, y = 0, squares = 0;
  for (const ef::Position& p : positions) x += p.x / positions.size(), y += p.y / positions.size();
  for (const ef::Position& p : positions) squares += (p.x - x) * (p.x - x) + (p.y - y) * (p.y - y);
  return std::sqrt(squares / positions.size());
}

// The median distance from a few of them to their nearest neighbours.
double spacing(const std::vector<ef::Position>& positions) {
  std::vector<double> squares;
  for (std::size_t i = 0; i < positions.size(); i += positions.size() / 16 + 1) {
    stop_if_interrupted();
    double least = HUGE_VAL;
    for (const ef::Position& p : positions) {
      const double dx = p.x - positions[i].x, dy = p.y - positions[i].y, square = dx * dx + dy * dy;
      if (square > 0 && square < least) least = square;
    }
    squares.push_back(least);
  }
  return std::sqrt(median(squares));
}

}  // namespace

ScaledPoints points_to_fit(const ef::Edges& edges) {
  if (!(edges.pixel_size > 0 && edges.pixel_size < HUGE_VAL))
    throw std::invalid_argument("edges must have a positive, finite pixel_size");
  const double to_px = 1 / edges.pixel_size;
  Points points;
  points.reserve(edges.points.size());
  InterruptPoll poll;
  for (const ef::EdgePoint& p : edges.points) {
    poll();
    if (!std::isfinite(p.x + p.y + p.direction + p.blur + p.position_std))
      throw std::invalid_argument("edges must have finite x, y, direction, blur and position_std");
    const double blur = p.blur * to_px,
                 coarse_reach = blur > kCoarseBlur ? kReachPerBlur * blur : 0;
    points.push_back({p.x * to_px, p.y * to_px, std::cos(p.direction), -std::sin(p.direction),
                      std::max(p.position_std * to_px, kLeastStd),
                      static_cast<float>(std::max(kLeastReach * edges.scale, coarse_reach)),
                      static_cast<float>(fade(blur, kBinaryBlur, kLensBlur))});
  }
  return {std::move(points), edges.pixel_size};
}

ScaledPoints points_to_fit(const std::vector<ef::Position>& positions) {
  bool are_whole = true;
  for (const ef::Position& p : positions) {
    if (!std::isfinite(p.x + p.y)) throw std::invalid_argument("points must be finite");
    are_whole = are_whole && p.x == std::floor(p.x) && p.y == std::floor(p.y);
  }
  const double size = rms_radius(positions);
  const double unit = size > 0 && size < HUGE_VAL
                          ? std::clamp(spacing(positions), kLeastUnit * size, kMostUnit * size)
                          : 1;
  const auto stair = static_cast<float>(are_whole ? 1 / unit : 0);
  Points points;
  points.reserve(positions.size());
  for (const ef::Position& p : positions)
    points.push_back({p.x / unit, p.y / unit, 0, 0, kExact, 0, stair});
  return {std::move(points), unit};
}

}  // namespace edgefold::measure
