// Anti-aliased coloured line segments, for edge overlays and needle plots.
#pragma once

#include <cstddef>
#include <cstdint>

namespace edgefold::output {

// Contiguous rows of RGB bytes. The centre of the top-left pixel is (0, 0).
struct Canvas {
  std::uint8_t* rgb;
  std::ptrdiff_t width;
  std::ptrdiff_t height;
};

struct Segments {
  const double* ends;           // count x (x0, y0, x1, y1)
  const std::uint8_t* colours;  // count x (r, g, b)
  std::size_t count;
};

// Draws strokes `stroke_width` pixels wide, with round caps. Whatever is off the canvas or not
// finite is left out.
//
// A pixel takes the colour of the stroke that covers most of it, and is blended once. So a chain
// of overlapping segments makes one even line; blending each in turn would bead at every joint.
void draw_segments(Canvas canvas, Segments segments, double stroke_width);

}  // namespace edgefold::output
