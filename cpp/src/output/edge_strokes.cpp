#include "output/edge_strokes.hpp"

#include <algorithm>
#include <cmath>

namespace edgefold::output {
namespace {

constexpr float kFaintest = 0.12f;  // the opacity of no contrast: every point still shows

// Red at 0, green at 120 degrees and blue at 240. The floor keeps pure blue, which is dark to the
// eye, visible on grey.
Colour hue_of(float cos, float sin) {
  const auto channel = [](float nearness) {
    return static_cast<std::uint8_t>(std::clamp(190.5f + 150 * nearness, 60.0f, 255.0f));
  };
  return {channel(cos), channel(0.866f * sin - 0.5f * cos), channel(-0.866f * sin - 0.5f * cos)};
}

}  // namespace

void draw_edges(Canvas canvas, const StrokedPoints& points, float full_contrast, int zoom) {
  Ink ink(canvas, 1 + 0.27 * zoom);
  for (std::size_t i = 0; i < points.count; ++i) {
    const float cos = std::cos(points.direction[i]), sin = std::sin(points.direction[i]),
                strength = points.contrast[i] / full_contrast;
    if (std::isnan(cos + strength)) continue;
    // An edge has a point in each row or column that it crosses. Strokes a fifth longer than that
    // spacing still meet on a bend.
    const double half = 0.6 * zoom / std::max(std::abs(cos), std::abs(sin)),
                 x = (points.x[i] + 0.5) * zoom - 0.5, y = (points.y[i] + 0.5) * zoom - 0.5;
    const double ends[] = {x - half * sin, y - half * cos, x + half * sin, y + half * cos};
    ink.add(ends, hue_of(cos, sin), kFaintest + (1 - kFaintest) * std::clamp(strength, 0.0f, 1.0f));
  }
  ink.blend();
}

}  // namespace edgefold::output
