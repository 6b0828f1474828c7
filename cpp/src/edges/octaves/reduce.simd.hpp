// From a block to its part of the coarse octave, by a tent both ways.
#pragma once

#include "edges/edge_kernels.hpp"
#include "edges/tuning.hpp"
#include "image/pooling_kernels.hpp"
#include "simd/sideways.hpp"

namespace edgefold {
namespace {

using tuning::kSoftReduction;

template <int kSize>
struct Count {
  static constexpr int size = kSize;
};

// Adds four pixels under the half of a tent that begins at tap `first`.
template <class Tap>
EDGEFOLD_INLINE Floats half_tent(int first, Floats sum, Tap tap) {
  EDGEFOLD_UNROLL(4)
  for (int k = 0; k < kSoftReduction; ++k)
    sum = fma(tap(k), Floats(tent(first + k, kSoftReduction)), sum);
  return sum;
}

void reduce_floats(const float* corner, int rows, int columns, float* to, std::ptrdiff_t stride) {
  static_assert(kSoftReduction == 4, "a coarse pixel is a quad");
  // The sums down the columns, dealt by their place in a quad.
  alignas(64) float phases[Block::kRows / 4][4][Block::kColumns / 4 + kLanes];
  const auto sum_down = [&](int x, auto vectors) EDGEFOLD_IN_PLACE {
    const float* from = corner + 4 * x - 2 * Block::kStride - 2;
    Floats begun[4] = {0, 0, 0, 0};
    for (int y = -1; y < rows; ++y, from += 4 * Block::kStride) {
      Floats sums[4] = {0, 0, 0, 0}, dealt[4];
      EDGEFOLD_UNROLL(4)
      for (int i = 0; i < decltype(vectors)::size; ++i) {
        const float* const at = from + i * kLanes;
        const Floats taps[] = {held(load(at)), held(load(at + Block::kStride)),
                               held(load(at + 2 * Block::kStride)),
                               held(load(at + 3 * Block::kStride))};
        sums[i] = half_tent(4, begun[i], [&](int k) { return taps[k]; });
        begun[i] = half_tent(0, 0, [&](int k) { return taps[k]; });
      }
      deal_quads(sums, dealt);
      for (int k = 0; k < 4 && y >= 0; ++k) store(phases[y][k] + x, dealt[k]);
    }
  };
  int end = 0;
  for (; end < columns; end += kLanes) sum_down(end, Count<4>{});
  sum_down(end, Count<1>{});

  for (int y = 0; y < rows; ++y, to += stride) {
    for (int x = 0; x < columns; x += kLanes) {
      const Floats rising = half_tent(0, 0, [&](int k) { return load(phases[y][k] + x); });
      store_some(to + x, columns - x,
                 half_tent(4, rising, [&](int k) { return load(phases[y][k] + x + 1); }));
    }
  }
}

}  // namespace
}  // namespace edgefold
