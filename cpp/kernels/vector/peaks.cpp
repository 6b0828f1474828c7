// The per-pixel passes.
#include "kernels/vector/describe.hpp"

namespace edgefold {
namespace {

constexpr int kStride = Block::kStride;

// Of 2 * kSoftReduction values, which `tap` gives by number.
template <class Tap>
EDGEFOLD_INLINE Floats tent_sum(Tap tap) {
  Floats sum = 0;
#pragma GCC unroll 8
  for (int k = 0; k < kSoftReduction; ++k)
    sum += tent(k, kSoftReduction) * (tap(k) + tap(2 * kSoftReduction - 1 - k));
  return sum;
}

void reduce(const float* corner, int rows, int columns, float* to, std::ptrdiff_t stride) {
  static_assert(kSoftReduction == 4, "a coarse pixel is a quad");
  corner -= 2 * kStride + 2;
  for (int y = 0; y < rows; ++y, corner += 4 * kStride, to += stride) {
    // The rows' sums, dealt by their place in a quad.
    float phases[4][Block::kColumns / 4 + kLanes], row[Block::kColumns / 4];
    const auto down = [&](int x) EDGEFOLD_IN_PLACE {
      return tent_sum([&](int k) { return load(corner + k * kStride + x); });
    };
    int x = 0;
    for (; x < columns; x += kLanes) {
      const Floats sums[] = {down(4 * x), down(4 * x + kLanes), down(4 * x + 2 * kLanes),
                             down(4 * x + 3 * kLanes)};
      Floats dealt[4];
      deal_quads(sums, dealt);
      for (int k = 0; k < 4; ++k) store(phases[k] + x, dealt[k]);
    }
    float beyond[kLanes];
    store(beyond, down(4 * x));
    for (int k = 0; k < 4; ++k) phases[k][x] = beyond[k];
    for (x = 0; x < columns; x += kLanes)
      store(row + x, tent_sum([&](int k) { return load(phases[k % 4] + x + k / 4); }));
    __builtin_memcpy(to, row, columns * sizeof(float));
  }
}

// 16 times [1 4 6 4 1] / 16.
EDGEFOLD_INLINE Floats binomial(Floats a, Floats b, Floats c, Floats d, Floats e) {
  return fma(c, Floats(6), fma(b + d, Floats(4), a + e));
}

// The same filter down a column, as four sums of neighbours in a row.
class Cascade {
 public:
  EDGEFOLD_INLINE Floats operator()(Floats value) {
    for (Floats& last : last_) {
      const Floats sum = value + last;
      last = value, value = sum;
    }
    return value;
  }

 private:
  Floats last_[4] = {0, 0, 0, 0};
};

// Where `to` is NaN, the mean over the pixels that are there; NaN if none is.
void smooth_around_holes(const float* pixels, int rows, float* to) {
  Cascade sums, weights;
  for (int y = -4; y < rows; ++y) {
    Floats values[5], present[5];
    for (int x = 0; x < 5; ++x) {
      const Floats value = load(pixels + (y + 2) * kStride + x - 2);
      values[x] = select(value == value, value, Floats(0));
      present[x] = choose(value == value, 1, 0);
    }
    const Floats sum = sums(binomial(values[0], values[1], values[2], values[3], values[4])),
                 weight =
                     weights(binomial(present[0], present[1], present[2], present[3], present[4]));
    if (y < 0) continue;
    const Floats plain = load(to + y * kStride);
    store(to + y * kStride, select(plain == plain, plain, sum / weight));
  }
}

// One vector wide and the whole block high, with the rows that it needs again in registers.
// Returns whether it met no hole.
EDGEFOLD_APART bool smooth_column(const float* pixels, int rows, float* to) {
  Cascade cascade;
  const auto next = [&](int y) {
    const float* at = pixels + y * kStride;
    return cascade(binomial(load(at - 2), load(at - 1), load(at), load(at + 1), load(at + 2)));
  };
  for (int y = -2; y < 2; ++y) next(y);
  Floats sum = 0;
#pragma GCC unroll 4
  for (int y = 0; y < rows; ++y) {
    const Floats value = next(y + 2) * (1.0f / 256);
    store(to + y * kStride, value);
    sum += value;
  }
  if (none(sum != sum)) return true;
  const auto has_hole = [&](int y) { return any(isnan(load(to + y * kStride))); };
  for (int y = 0; y < rows; ++y) {
    const int first = y;
    while (y < rows && has_hole(y)) ++y;
    if (y > first) smooth_around_holes(pixels + first * kStride, y - first, to + first * kStride);
  }
  return false;
}

void smooth(Block& block) {
  block.is_complete = true;
  for (int k = 0; k < block.channels; ++k) {
    const int top = k * Block::kPlane - Block::kSmoothHalo * kStride;
    for (int x = -Block::kPixelHalo; x < block.columns + Block::kSmoothHalo; x += kLanes) {
      block.is_complete &= smooth_column(
          block.pixels + top + x, block.rows + 2 * Block::kSmoothHalo, block.smooth + top + x);
    }
  }
}

// For colour, the larger eigenvalue of the channels' structure tensor (Di Zenzo).
template <int kChannels>
EDGEFOLD_INLINE void measure_energy(const Block& block, int y) {
  const float* const row = block.smooth + y * kStride;
  float* const to = block.energy + y * kStride;
#pragma GCC unroll 2
  for (std::ptrdiff_t x = -Block::kPixelHalo, end = block.columns + 1; x < end; x += kLanes) {
    Floats xx, xy, yy;
    for (int k = 0; k < kChannels; ++k) {
      const float* at = row + x + k * Block::kPlane;
      const Floats gx = load(at + 1) - load(at - 1), gy = load(at + kStride) - load(at - kStride);
      xx = k ? xx + gx * gx : gx * gx;
      xy = k ? xy + gx * gy : gx * gy;
      yy = k ? yy + gy * gy : gy * gy;
    }
    Floats largest = xx + yy;
    if (kChannels > 1) largest = 0.5f * (largest + sqrt((xx - yy) * (xx - yy) + 4.0f * xy * xy));
    store(to + x, as_floats((as_ints(largest) & ~1) | (as_ints(xx - yy) >> 31 & 1)));
  }
}

// In units of energy.
struct Floors {
  float gradient, contrast;
};

template <bool kSrgb>
EDGEFOLD_INLINE std::ptrdiff_t find_in_row(const Block& block, int y, Floors least,
                                           std::int32_t* to, std::ptrdiff_t count) {
  const float *const energy = block.energy + y * kStride, *const grey = block.smooth + y * kStride;
  const int end = block.columns;
  Ints pixel = to_ints(lane_numbers()) + y * kStride;
  for (std::ptrdiff_t x = 0; x < end; x += kLanes, pixel += kLanes) {
    const auto at = [&](int offset) { return held(load(energy + x + offset)); };
    const Floats here = at(0), left = at(-1), right = at(1), up = at(-kStride), down = at(kStride);
    const Floats in_row = at_least(left, right), in_column = at_least(up, down);
    // On a diagonal, noise mixes the scan axes. A pixel that narrowly loses to a steep one stays
    // if it wins on that one's axis, or both would go and leave a gap.
    const Floats lenient = at_most(in_row, at_least(in_column, 0.8f * in_row));
    const Mask steep = is_odd(here);
    const Floats rival = select(steep, in_column, select(is_odd(in_row), lenient, in_row));
    const Floats before = select(steep, up, left);
    // Most peaks are too faint for their width. The parabola's bend is at least `narrowness`; the
    // sharpest edge's gradient has a variance of 1.42, and a peak between pixels hides a third.
    const Floats narrowness =
        at_most(here - 0.5f * (before + select(steep, down, right)), here * (1 / 1.95f));
    // The square of the light in a code is at least the light itself, give or take its colour.
    const Floats floor = kSrgb ? least.gradient * clamp(load(grey + x), 0.004f, 1) : least.gradient;
    // Of two equal pixels, the first is the peak.
    const Mask peak = (here >= at_least(floor, rival)) & (here != before);
    const Packer pack(kSrgb ? peak : peak & (here * here > least.contrast * narrowness));
    pack(to + count, pixel);
    count += pack.count();
  }
  while (end % kLanes && count > 0 && to[count - 1] >= y * kStride + end) --count;
  return count;
}

int find(const Block& shared, int& row, const Thresholds& thresholds, Columns candidates) {
  const Block block = shared;
  const float softest =
      kRootTwoPi * __builtin_sqrtf(kWidestWidth * kWidestWidth + kGradientVariance);
  const float gradient = __builtin_fmaxf(kWeakSignificance * kGradientNoise * thresholds.noise,
                                         thresholds.weak_contrast / softest);
  const bool srgb = thresholds.codes > 0;
  const float contrast = kPeakContrastMargin * thresholds.weak_contrast / kRootTwoPi;
  const Floors least{4 * gradient * gradient / (srgb ? thresholds.codes * thresholds.codes : 1),
                     4 * contrast * contrast};
  std::int32_t* const pixels = candidates.ints(kPixel);
  std::ptrdiff_t count = 0;
  int y = row == 0 ? -3 : row;
  // The energy keeps a row ahead of need: a load that straddles two fresh stores would stall.
  for (; y < block.rows && count < Columns::kBatch; ++y) {
    block.channels == 1 ? measure_energy<1>(block, y + 2) : measure_energy<3>(block, y + 2);
    if (y < 0) continue;
    count = srgb ? find_in_row<true>(block, y, least, pixels, count)
                 : find_in_row<false>(block, y, least, pixels, count);
  }
  row = y;
  return static_cast<int>(count);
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
