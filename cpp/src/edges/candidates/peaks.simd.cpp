// From a block's pixels to the peaks of their gradient.
#include "edges/candidates/describe.simd.hpp"
#include "edges/candidates/integer_plane.simd.hpp"
#include "edges/candidates/smooth.simd.hpp"
#include "simd/slides.hpp"

namespace edgefold {
namespace {

void smooth(Block& block) { block.integers.values ? smooth_integers(block) : smooth_floats(block); }

// For colour, the larger eigenvalue of the channels' structure tensor (Di Zenzo).
template <int kChannels>
EDGEFOLD_INLINE Floats energy_at(const float* smooth, RowCursor& first) {
  first.advance_to(smooth);
  Floats xx = 1e-30f, xy = 0, yy = 0;  // or breaking ties would make slow subnormals
  for (int k = 0; k < kChannels; ++k) {
    const float* at = smooth + k * Block::kPlane;
    const Floats gx = k ? load(at + 1) - load(at - 1) : first.right - first.left,
                 gy = load(at + Block::kStride) - load(at - Block::kStride);
    xx += gx * gx, xy += gx * gy, yy = k ? yy + gy * gy : gy * gy;
  }
  Floats largest = xx + yy;
  if (kChannels > 1) largest = 0.5f * (largest + root((xx - yy) * (xx - yy) + 4.0f * xy * xy));
  return with_last_bit(largest, xx - yy);
}

// Of the channels. The curve is steepest there.
template <int kChannels>
EDGEFOLD_INLINE Floats darkest_light(const float* smooth) {
  if (kChannels == 1) return load(smooth);
  const Floats third = kOpponentColours[2][0] * load(smooth + 2 * Block::kPlane);
  return load(smooth) +
         at_most(third - kOpponentColours[1][0] * abs(load(smooth + Block::kPlane)), -2.0f * third);
}

EDGEFOLD_INLINE Mask is_peak(const float* energy, RowCursor& row, Floats floor) {
  // Energies order as their bits do, and more of the processor's units can compare those.
  const auto bits = [](Floats value) { return as_ints(value); };
  // Of two equal pixels, the first is the peak.
  const auto rival_of = [&](Floats before, Floats after) {
    return max(bits(before) + 2, bits(after));
  };
  row.advance_to(energy);
  const Ints in_row = rival_of(row.left, row.right),
             in_column = rival_of(load(energy - Block::kStride), load(energy + Block::kStride));
  // On a diagonal, noise mixes the scan axes. A pixel that narrowly loses to a steep one stays
  // if it wins on that one's axis, or both would go and leave a gap.
  const Ints lenient = min(in_row, max(in_column, bits(0.8f * as_floats(in_row))));
  const Ints rival =
      select_by_bit<0>(bits(row.here), in_column, select_by_bit<0>(in_row, lenient, in_row));
  return row.here >= as_floats(max(bits(floor), rival));
}

// The energy waits on the cache and the peaks on arithmetic, so they share a loop. The energy keeps
// two rows ahead: a load that straddles two fresh stores would stall.
template <int kChannels, bool kCurved>
EDGEFOLD_APART int find_in(const Block& shared, int& row, int batch, const Curve& curve,
                           float least, std::int32_t* first) {
  const LeastEnergy in_light(curve, least);
  constexpr int kAhead = 2 * Block::kStride - Block::kPixelHalo;
  const float* const smooth = shared.smooth;
  float* const energy = shared.energy;
  const int rows = shared.rows, columns = shared.columns;
  std::int32_t* to = first;
  int y = row == 0 ? -3 : row;
  for (; y < rows && to < first + batch; ++y) {
    std::ptrdiff_t at = y * Block::kStride;
    const std::ptrdiff_t end = at + columns;
    RowCursor smooth_row(smooth + at + kAhead), energy_row(energy + at);
    const auto measure = [&]() EDGEFOLD_IN_PLACE {
      store(energy + at + kAhead, energy_at<kChannels>(smooth + at + kAhead, smooth_row));
    };
    if (y >= 0) {
      Ints pixel = y * Block::kStride;
      EDGEFOLD_UNROLL(4)
      for (; at < end; at += kLanes, pixel += kLanes) {
        measure();
        const Packer pack(
            is_peak(energy + at, energy_row,
                    kCurved ? in_light.at(darkest_light<kChannels>(smooth + at)) : least));
        pack.count_from(to, pixel);
        to += pack.count();
      }
      while (columns % kLanes && to > first && to[-1] >= end) --to;
    }
    for (; at <= end + Block::kPixelHalo; at += kLanes) measure();
  }
  row = y;
  return static_cast<int>(to - first);
}

int find(const Block& block, int& row, int batch, const Thresholds& thresholds, Maxima& maxima) {
  const float softest = kRootTwoPi * sqrtf(kWidestWidth * kWidestWidth + kGradientVariance);
  const float gradient =
      fmaxf(kWeakSignificance * kGradientNoise * thresholds.surroundings.least_noise,
            thresholds.surroundings.least_floor / softest);
  const bool curved = thresholds.codes > 0;
  const float least = 4 * gradient * gradient / (curved ? thresholds.codes * thresholds.codes : 1);
  const auto kernel = block.channels == 1 ? curved ? find_in<1, true> : find_in<1, false>
                      : curved            ? find_in<3, true>
                                          : find_in<3, false>;
  return kernel(block, row, batch, thresholds.curve, least, maxima.pixel);
}

int describe(const Block& block, const Thresholds& thresholds, Maxima& maxima, int count,
             Peaks& peaks) {
  return (block.channels == 1 ? describe_in<1> : describe_in<3>)(block, thresholds, maxima, count,
                                                                 peaks);
}

}  // namespace

template <>
const PeakKernels& kernel_table<PeakKernels, kIsa>() {
  static constexpr PeakKernels table{smooth, find, describe};
  return table;
}

}  // namespace edgefold
