#include "output/edge_strokes.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace edgefold::output {
namespace {

constexpr float kFaintest = 0.12f;  // the opacity of no contrast: every point still shows
constexpr int kDirections = 1024;   // the longest stroke's tip is then within 0.05 px

// Red at 0, green at 120 degrees and blue at 240. The floor keeps pure blue, which is dark to the
// eye, visible on grey.
std::int32_t hue_of(float cos, float sin) {
  const auto channel = [](float nearness) {
    return static_cast<int>(std::clamp(190.5f + 150 * nearness, 60.0f, 255.0f));
  };
  return packed_colour(channel(cos), channel(0.866f * sin - 0.5f * cos),
                       channel(-0.866f * sin - 0.5f * cos));
}

std::vector<Stroke> strokes_by_direction(int zoom) {
  std::vector<Stroke> strokes(kDirections);
  for (int k = 0; k < kDirections; ++k) {
    const auto direction = static_cast<float>(2 * kHalfTurn * k / kDirections);
    const float cos = std::cos(direction), sin = std::sin(direction);
    // An edge has a point in each row or column that it crosses. Strokes a fifth longer than that
    // spacing still meet on a bend.
    strokes[k] = {sin, cos, 0.6f * zoom / std::max(std::abs(cos), std::abs(sin)), hue_of(cos, sin)};
  }
  return strokes;
}

}  // namespace

void draw_edges(Canvas canvas, const StrokedPoints& points, float full_contrast, int zoom) {
  const std::vector<Stroke> strokes = strokes_by_direction(zoom);
  Ink ink(canvas, 1 + 0.27 * zoom);
  for (std::size_t i = 0; i < points.count; ++i) {
    const double turns = points.direction[i] * (0.5 / kHalfTurn);
    const float strength = points.contrast[i] / full_contrast;
    if (!(std::abs(turns) < 1) || std::isnan(strength)) continue;
    ink.add((points.x[i] + 0.5) * zoom - 0.5, (points.y[i] + 0.5) * zoom - 0.5,
            strokes[static_cast<unsigned>((turns + 1) * kDirections + 0.5) % kDirections],
            kFaintest + (1 - kFaintest) * std::min(std::max(strength, 0.0f), 1.0f));
  }
  ink.blend();
}

}  // namespace edgefold::output
