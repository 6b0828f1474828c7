// Anti-aliased coloured line segments, for edge overlays and needle plots.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/buffer.hpp"
#include "output/ink_kernels.hpp"
#include "simd/dispatch.hpp"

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

// Strokes `stroke_width` pixels wide, with round caps. Whatever is off the canvas is left out.
//
// A pixel takes the colour of the stroke that covers most of it, and is blended once. So a chain
// of overlapping segments makes one even line; blending each in turn would bead at every joint.
class Ink {
 public:
  Ink(Canvas canvas, double stroke_width);

  // (x, y) is its middle.
  void add(double x, double y, const Stroke& stroke, float opacity = 1) {
    kernels_.add(dabs_, x, y, stroke, stroke_width_, opacity);
  }
  void blend() const { kernels_.blend(dabs_, rgb_); }

 private:
  const InkKernels& kernels_ = kernels<InkKernels>();
  std::uint8_t* rgb_;
  float stroke_width_;
  Buffer<std::int32_t> memory_;
  Dabs dabs_;
};

// Those that are not finite are left out.
void draw_segments(Canvas canvas, Segments segments, double stroke_width);

}  // namespace edgefold::output
