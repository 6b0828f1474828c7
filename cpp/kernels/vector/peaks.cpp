// The per-pixel passes.
#include "kernels/vector/describe.hpp"

namespace edgefold {
namespace {

constexpr int kStride = Block::kStride;

template <int kSize>
struct Count {
  static constexpr int size = kSize;
};

// The taps of one quad of pixels, in the rising half of a tent and in its falling half.
template <class Tap>
EDGEFOLD_INLINE Floats half_tent(int first, Floats sum, Tap tap) {
#pragma GCC unroll 4
  for (int k = 0; k < kSoftReduction; ++k)
    sum = fma(tap(k), Floats(tent(first + k, kSoftReduction)), sum);
  return sum;
}

void reduce(const float* corner, int rows, int columns, float* to, std::ptrdiff_t stride) {
  static_assert(kSoftReduction == 4, "a coarse pixel is a quad");
  // The sums down the columns, dealt by their place in a quad.
  alignas(64) float phases[Block::kRows / 4][4][Block::kColumns / 4 + kLanes];
  const auto sum_down = [&](int x, auto vectors) EDGEFOLD_IN_PLACE {
    const float* from = corner + 4 * x - 2 * kStride - 2;
    Floats begun[4] = {0, 0, 0, 0};
    for (int y = -1; y < rows; ++y, from += 4 * kStride) {
      Floats sums[4] = {0, 0, 0, 0}, dealt[4];
#pragma GCC unroll 4
      for (int i = 0; i < decltype(vectors)::size; ++i) {
        const float* const at = from + i * kLanes;
        const Floats taps[] = {held(load(at)), held(load(at + kStride)),
                               held(load(at + 2 * kStride)), held(load(at + 3 * kStride))};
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
  const auto next = [&](const float* at) EDGEFOLD_IN_PLACE {
    return cascade(binomial(load(at - 2), load(at - 1), load(at), load(at + 1), load(at + 2)));
  };
  for (int y = -2; y < 2; ++y) next(pixels + y * kStride);
  // A hole spreads over five rows, so one in five shows it. The cascade's registers come round in
  // five too. The planes have room for the rows too many.
  Floats sum = 0;
  const float* from = pixels + 2 * kStride;
  for (float *row = to, *const end = to + rows * kStride; row < end;
       row += 5 * kStride, from += 5 * kStride) {
#pragma GCC unroll 5
    for (int y = 0; y < 5; ++y) {
      const Floats value = next(from + y * kStride) * (1.0f / 256);
      store(row + y * kStride, value);
      if (y == 0) sum += value;
    }
  }
  sum += load(to + (rows - 1) * kStride);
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
#pragma GCC unroll 4
  for (std::ptrdiff_t x = -Block::kPixelHalo, end = block.columns + 1; x < end; x += kLanes) {
    Floats xx = 1e-30f, xy = 0, yy = 0;  // with 0, the steps below would make slow subnormals
    for (int k = 0; k < kChannels; ++k) {
      const float* at = row + x + k * Block::kPlane;
      const Floats gx = load(at + 1) - load(at - 1), gy = load(at + kStride) - load(at - kStride);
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
  const float *const energy = block.energy + y * kStride, *const grey = block.smooth + y * kStride;
  const int end = block.columns;
  Ints pixel = to_ints(lane_numbers()) + y * kStride;
#pragma GCC unroll 4
  for (std::ptrdiff_t x = 0; x < end; x += kLanes, pixel += kLanes) {
    // Of two equal pixels, the first is the peak.
    const auto rival_along = [&](int step) EDGEFOLD_IN_PLACE {
      return at_least(as_floats(as_ints(load(energy + x - step)) + 2), load(energy + x + step));
    };
    const Floats here = load(energy + x), in_row = rival_along(1), in_column = rival_along(kStride);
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
  while (end % kLanes && to > first && to[-1] >= y * kStride + end) --to;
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
