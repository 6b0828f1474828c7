// Smoothing and reducing a block of 8-bit grey, with twice as many pixels in a vector. Nothing is
// rounded, so the results are those of the floats, bit for bit.
#pragma once

#include "edges/candidates/block.hpp"
#include "edges/candidates/smooth.simd.hpp"
#include "simd/shorts.hpp"

namespace edgefold {
namespace {

// Two vectors of floats wide and the whole block high. The planes have room for rows too many.
EDGEFOLD_APART void smooth_integer_column(const std::uint16_t* from, int rows, float zero,
                                          float step, float* to) {
  Cascade<Words> cascade;
  const auto next = [&](const std::uint16_t* at) EDGEFOLD_IN_PLACE {
    const Words centre = load(at), middle = load(at - 1) + load(at + 1) + centre;
    return cascade((middle << 2) + (centre + centre) + load(at - 2) + load(at + 2));
  };
  for (int y = -2; y < 2; ++y) next(from + y * Block::kStride);
  const Floats factor = step / 256, offset = -(kWordBias / 256 + zero) * step;
  from += 2 * Block::kStride;
  for (float* const end = to + rows * Block::kStride; to < end;
       to += 5 * Block::kStride, from += 5 * Block::kStride) {
    EDGEFOLD_UNROLL(5)
    for (int y = 0; y < 5; ++y) {
      const auto [left, right] = biased_floats(next(from + y * Block::kStride));
      store(to + y * Block::kStride, fma(left, factor, offset));
      store(to + y * Block::kStride + kLanes, fma(right, factor, offset));
    }
  }
}

// The share of the binomial's weight that lies from `first` to just before `end`.
EDGEFOLD_INLINE Floats share_present(Floats place, int first, int end) {
  constexpr float kWeights[] = {1, 4, 6, 4, 1};
  Floats share = 0;
  for (int tap = -2; tap <= 2; ++tap)
    share += choose((place >= Floats(first - tap)) & (place < Floats(end - tap)),
                    kWeights[tap + 2] / 16, 0);
  return share;
}

// Missing pixels have counted as 0. This leaves the mean over the others, or NaN if there is none.
void reweigh_border(const Block& block) {
  const IntegerPlane plane = block.integers;
  const int bottom = block.rows + Block::kSmoothHalo, right = block.columns + Block::kSmoothHalo;
  for (int x = -Block::kPixelHalo; x < right; x += kLanes) {
    const Floats across = share_present(lane_numbers() + Floats(x), plane.left, plane.right);
    const bool at_side = any(across < 1.0f);
    for (int y = -Block::kSmoothHalo; y < bottom; ++y) {
      const bool inner = y >= plane.top + 2 && y < plane.bottom - 2;
      if (inner && !at_side) {
        y = plane.bottom - 3;
        continue;
      }
      float* const at = block.smooth + y * Block::kStride + x;
      store(at, load(at) /
                    (inner ? across : across * share_present(Floats(y), plane.top, plane.bottom)));
    }
  }
}

void smooth_integers(Block& block) {
  constexpr int kTop = -Block::kSmoothHalo * Block::kStride;
  const IntegerPlane& plane = block.integers;
  for (int x = -Block::kPixelHalo; x < block.columns + Block::kSmoothHalo; x += 2 * kLanes) {
    smooth_integer_column(plane.values + kTop + x, block.rows + 2 * Block::kSmoothHalo, plane.zero,
                          plane.step, block.smooth + kTop + x);
  }
  if (plane.at_border) reweigh_border(block);
  block.is_complete = true;
}

}  // namespace
}  // namespace edgefold
