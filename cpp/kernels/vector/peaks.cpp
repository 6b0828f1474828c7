// From a block's pixels to the peaks of their gradient.
#include "kernels/vector/describe.hpp"
#include "kernels/vector/reduce.hpp"
#include "kernels/vector/smooth.hpp"

namespace edgefold {
namespace {

// For colour, the larger eigenvalue of the channels' structure tensor (Di Zenzo).
template <int kChannels>
EDGEFOLD_INLINE void measure_energy(const Block& block, int y) {
  const float* const row = block.smooth + y * Block::kStride;
  float* const to = block.energy + y * Block::kStride;
#pragma GCC unroll 4
  for (std::ptrdiff_t x = -Block::kPixelHalo, end = block.columns + 1; x < end; x += kLanes) {
    Floats xx = 1e-30f, xy = 0, yy = 0;  // or breaking ties would make slow subnormals
    for (int k = 0; k < kChannels; ++k) {
      const float* at = row + x + k * Block::kPlane;
      const Floats gx = load(at + 1) - load(at - 1),
                   gy = load(at + Block::kStride) - load(at - Block::kStride);
      xx += gx * gx, xy += gx * gy, yy = k ? yy + gy * gy : gy * gy;
    }
    Floats largest = xx + yy;
    if (kChannels > 1) largest = 0.5f * (largest + sqrt((xx - yy) * (xx - yy) + 4.0f * xy * xy));
    store(to + x, with_last_bit(largest, xx - yy));
  }
}

template <bool kSrgb>
EDGEFOLD_INLINE std::int32_t* find_in_row(const Block& block, int y, float least,
                                          std::int32_t* first, std::int32_t* to) {
  const float *const energy = block.energy + y * Block::kStride, *const grey = block.smooth +
                                                                               y * Block::kStride;
  const int end = block.columns;
  Ints pixel = to_ints(lane_numbers()) + y * Block::kStride;
#pragma GCC unroll 4
  for (std::ptrdiff_t x = 0; x < end; x += kLanes, pixel += kLanes) {
    // Of two equal pixels, the first is the peak.
    const auto rival_along = [&](int step) EDGEFOLD_IN_PLACE {
      return at_least(as_floats(as_ints(load(energy + x - step)) + 2), load(energy + x + step));
    };
    const Floats here = load(energy + x), in_row = rival_along(1),
                 in_column = rival_along(Block::kStride);
    // On a diagonal, noise mixes the scan axes. A pixel that narrowly loses to a steep one stays
    // if it wins on that one's axis, or both would go and leave a gap.
    const Floats lenient = at_most(in_row, at_least(in_column, 0.8f * in_row));
    const Floats rival = select(is_odd(here), in_column, select(is_odd(in_row), lenient, in_row));
    // The square of the light in a code is at least the light itself, give or take its colour.
    const Floats floor = kSrgb ? least * clamp(load(grey + x), 0.004f, 1) : least;
    const Packer pack(here >= at_least(floor, rival));
    pack(to, pixel);
    to += pack.count();
  }
  while (end % kLanes && to > first && to[-1] >= y * Block::kStride + end) --to;
  return to;
}

int find(const Block& shared, int& row, const Thresholds& thresholds, Columns candidates) {
  const Block block = shared;
  const float softest =
      kRootTwoPi * __builtin_sqrtf(kWidestWidth * kWidestWidth + kGradientVariance);
  const float gradient = __builtin_fmaxf(kWeakSignificance * kGradientNoise * thresholds.noise,
                                         thresholds.weak_contrast / softest);
  const bool srgb = thresholds.codes > 0;
  const float least = 4 * gradient * gradient / (srgb ? thresholds.codes * thresholds.codes : 1);
  std::int32_t *const first = candidates.ints(kPixel), *last = first;
  int y = row == 0 ? -3 : row;
  // The energy keeps a row ahead of need: a load that straddles two fresh stores would stall.
  for (; y < block.rows && last < first + Columns::kBatch; ++y) {
    block.channels == 1 ? measure_energy<1>(block, y + 2) : measure_energy<3>(block, y + 2);
    if (y < 0) continue;
    last = srgb ? find_in_row<true>(block, y, least, first, last)
                : find_in_row<false>(block, y, least, first, last);
  }
  row = y;
  return static_cast<int>(last - first);
}

int describe(const Block& block, const Thresholds& thresholds, Columns candidates, int count) {
  return (block.channels == 1 ? describe_in<1> : describe_in<3>)(block, thresholds, candidates,
                                                                 count);
}

}  // namespace

template <>
const PeakKernels& kernel_table<PeakKernels, kIsa>() {
  static constexpr PeakKernels table{reduce, smooth, find, describe};
  return table;
}

}  // namespace edgefold
