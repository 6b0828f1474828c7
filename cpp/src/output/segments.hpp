// Anti-aliased coloured line segments, for edge overlays and needle plots.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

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

using Colour = std::array<std::uint8_t, 3>;

// Strokes `stroke_width` pixels wide, with round caps. Whatever is off the canvas or not finite is
// left out.
//
// A pixel takes the colour of the stroke that covers most of it, and is blended once. So a chain
// of overlapping segments makes one even line; blending each in turn would bead at every joint.
class Ink {
 public:
  Ink(Canvas canvas, double stroke_width)
      : canvas_(canvas), stroke_width_(stroke_width), layer_(canvas.width * canvas.height) {}

  // `ends` are x0, y0, x1 and y1.
  void add(const double* ends, Colour colour, double opacity = 1);
  void blend() const;

 private:
  struct Dab {
    Colour colour;
    std::uint8_t coverage;
  };

  Canvas canvas_;
  double stroke_width_;
  std::vector<Dab> layer_;
};

void draw_segments(Canvas canvas, Segments segments, double stroke_width);

}  // namespace edgefold::output
