// Anti-aliased coloured line segments, for edge overlays and needle plots.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/buffer.hpp"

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

constexpr std::int32_t packed_colour(int red, int green, int blue) {
  return red | green << 8 | blue << 16;
}

// It costs the area of its bounding box, so it should be short.
struct Stroke {
  float along_x, along_y;  // a unit vector
  float half_length;
  std::int32_t colour;
};

// Strokes `stroke_width` pixels wide, with round caps. Whatever is off the canvas is left out.
//
// A pixel takes the colour of the stroke that covers most of it, and is blended once. So a chain
// of overlapping segments makes one even line; blending each in turn would bead at every joint.
class Ink {
 public:
  Ink(Canvas canvas, double stroke_width);

  // (x, y) is its middle.
  void add(double x, double y, Stroke stroke, float opacity = 1);
  void blend() const;

 private:
  Canvas canvas_;
  float stroke_width_;
  std::ptrdiff_t stride_;
  Buffer<std::uint32_t> layer_;  // a colour, with its coverage in the top byte
};

// Those that are not finite are left out.
void draw_segments(Canvas canvas, Segments segments, double stroke_width);

}  // namespace edgefold::output
