// A manifold's window, as kernels read it from an image.
#pragma once

#include <cstddef>

#include "simd/dispatch.hpp"

namespace edgefold {

// Neighbouring pixels of one row of a window.
struct Run {
  std::ptrdiff_t offset;  // in the image, from the window's top-left corner
  int length;
};

struct Footprint {
  const Run* runs;
  int run_count;
  int pixels;
  int padded;  // pixels, rounded up to kMaxLanes
};

}  // namespace edgefold
