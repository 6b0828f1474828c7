// Edge points as strokes, whose hue is their direction and whose opacity is their contrast.
#pragma once

#include "output/segments.hpp"

namespace edgefold::output {

struct StrokedPoints {
  const double *x, *y;
  const float *direction, *contrast;
  std::size_t count;
};

// The canvas enlarges their image by `zoom`. Strokes are opaque from `full_contrast` on.
void draw_edges(Canvas canvas, const StrokedPoints& points, float full_contrast, int zoom);

}  // namespace edgefold::output
