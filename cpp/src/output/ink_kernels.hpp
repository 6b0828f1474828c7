// Kernels of the strokes. A dab is a colour with red in its lowest byte, and its coverage on top.
#pragma once

#include <cstddef>
#include <cstdint>

namespace edgefold {

// It costs the area of its bounding box, so it should be short.
struct Stroke {
  float along_x, along_y;  // a unit vector
  float half_length;
  std::int32_t colour;
};

// Squares of this side are inked at once. One holds the stroke of an edge point, unenlarged.
inline constexpr int kInkedSide = 4;

// Its rows are of whole vectors. It has a square's room to the right and below.
struct Dabs {
  std::int32_t* first;
  std::ptrdiff_t width, height, stride;
};

struct InkKernels {
  // Replaces the dabs that cover no more than a stroke with its middle at (x, y) does.
  void (*add)(const Dabs& dabs, double x, double y, const Stroke& stroke, float width,
              float opacity);

  // Into packed rows of RGB bytes.
  void (*blend)(const Dabs& dabs, std::uint8_t* rgb);
};

}  // namespace edgefold
