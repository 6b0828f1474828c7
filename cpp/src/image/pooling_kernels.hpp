// Kernels that pool, reduce and enlarge. Each works on one row, in whole vectors, and treats every
// element alike, so that a result never depends on where a tile starts.
#pragma once

#include <cstddef>

#include "base/compiler.hpp"

namespace edgefold {

// Reducing is a box of `scale` pixels, the new aperture, after a second such box against aliasing.
EDGEFOLD_INLINE constexpr float tent(int tap, int scale) {
  return ((tap < scale ? tap : 2 * scale - 1 - tap) + 0.5f) / (scale * scale);
}

constexpr bool pools_at_once(int taps, int step) {
  return step == 1 ? taps == 5 || taps == 7 : step == 2 && (taps == 4 || taps == 6);
}

struct PoolingKernels {
  using Size = std::ptrdiff_t;

  // to[i] is the weighted sum over k of rows[k][offset + i], or of from[step * i + k].
  void (*sum_down)(const float* const* rows, Size offset, const float* weights, int taps,
                   Size count, float* to);
  void (*sum_along)(const float* from, const float* weights, int taps, int step, Size count,
                    float* to);

  // sum_down for each channel.
  void (*blend)(const float* const* rows, const float* weights, int taps, int channels, Size count,
                Size stride, float* to);
  // Both sums for each channel, with no row in between, under a window that `pools_at_once`. It is
  // centred on a sample, or with a step of 2 on an even one and the next. The rows have margins.
  void (*pool)(const float* const* rows, Size row_stride, const float* weights, int taps,
               int channels, Size count, Size stride, float* to);
  // The same for two rows in turn, under the 7 taps of the usual window. They share their loads.
  void (*pool_pair)(const float* const* rows, const float* weights, int channels, Size count,
                    Size stride, float* upper, float* lower);

  // Bilinear doubling of `count` elements, a quarter of the way from one row to the other.
  void (*enlarge)(const float* near, const float* far, Size count, float* to);
};

}  // namespace edgefold
