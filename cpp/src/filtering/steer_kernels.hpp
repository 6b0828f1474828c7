// The kernel of `smooth_along`.
#pragma once

#include <cstddef>

#include "simd/dispatch.hpp"

namespace edgefold {

// Pixels are steered by the square, so that their neighbours can be loaded four at a time.
inline constexpr int kSteeredSide = 4;

// For each of a row of squares, the points step * t + bend * t^2 px from a pixel are on its path.
struct Paths {
  const float *step_x, *step_y, *bend_x, *bend_y;
};

struct SteerKernels {
  // For a row of `count` squares: each pixel becomes the mean of itself, twice, and of the two
  // points at +-t on its path, which are interpolated. A point that touches NaN counts as the pixel
  // itself. It reads paths and writes squares up to a whole vector of them.
  void (*smooth)(const float* from, const Paths& paths, float t, std::ptrdiff_t count,
                 std::ptrdiff_t stride, float* to);
};

}  // namespace edgefold
