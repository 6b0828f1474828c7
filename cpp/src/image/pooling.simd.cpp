#include "image/halving.simd.hpp"
#include "image/pooling_kernels.hpp"
#include "image/taps.simd.hpp"
#include "simd/slides.hpp"

namespace edgefold {
namespace {

using Size = std::ptrdiff_t;

// A longer sum would wait for its own chain of additions, so several go side by side.
constexpr int kMostShortTaps = 9, kChains = 8;

constexpr Size kAhead = 512;  // the newest row comes from memory, and the next channel follows it

// Returns how many elements it did.
Size sum_down_long(const float* const* rows, Size offset, const float* weights, int taps,
                   Size count, float* to) {
  Size i = 0;
  for (; i + kChains * kLanes <= count; i += kChains * kLanes) {
    Floats sums[kChains];
    EDGEFOLD_UNROLL(8)
    for (int v = 0; v < kChains; ++v)
      sums[v] = weights[0] * load(rows[0] + offset + i + v * kLanes);
    for (int k = 1; k < taps; ++k) {
      const float* const from = rows[k] + offset + i;
      EDGEFOLD_UNROLL(8)
      for (int v = 0; v < kChains; ++v)
        sums[v] = fma(Floats(weights[k]), load(from + v * kLanes), sums[v]);
    }
    EDGEFOLD_UNROLL(8)
    for (int v = 0; v < kChains; ++v) store(to + i + v * kLanes, sums[v]);
  }
  return i;
}

void sum_down(const float* const* rows, Size offset, const float* weights, int taps, Size count,
              float* to) {
  const Size done =
      taps > kMostShortTaps ? sum_down_long(rows, offset, weights, taps, count, to) : 0;
  with_taps(weights, taps, [=](auto weight) {
    const Column column(weight, rows);
    for (Size i = done; i < count; i += kLanes) {
      prefetch(column.rows[weight.size() - 1] + offset + i + kAhead);
      store(to + i, weighted_sum(weight, [&](int k) { return load(column.rows[k] + offset + i); }));
    }
  });
}

template <class Weights>
EDGEFOLD_INLINE Floats sum_from(const Weights& weights, const float* from) {
  return with_slid_loads(from, weights.size(),
                         [&](auto at) EDGEFOLD_IN_PLACE { return weighted_sum(weights, at); });
}

// Windows that overlap by half, as a pyramid's do. The compiler vectorises this.
template <int kStep>
void sum_overlapping(const float* EDGEFOLD_RESTRICT from, const float* EDGEFOLD_RESTRICT weights,
                     Size count, float* EDGEFOLD_RESTRICT to) {
  for (Size i = 0; i < count; ++i, from += kStep) {
    float sum = 0;
    EDGEFOLD_UNROLL(32)
    for (int tap = 0; tap < 2 * kStep; ++tap) sum += weights[tap] * from[tap];
    to[i] = sum;
  }
}

void sum_along(const float* from, const float* weights, int taps, int step, Size count, float* to) {
  if (step == 1) {
    return with_taps(weights, taps, [=](const auto weight) {
      for (Size i = 0; i < count; i += kLanes) store(to + i, sum_from(weight, from + i));
    });
  }
  if (step == 2) {
    return with_taps(weights, taps, [=](const auto weight) {
      for (Size i = 0; i < count; i += kLanes) {
        const float* at = from + 2 * i;
        prefetch(to + i + kAhead);
        store(to + i, even_lanes(sum_from(weight, at), sum_from(weight, at + kLanes)));
      }
    });
  }
  if (step == 4 && taps == 8) return sum_overlapping<4>(from, weights, count, to);
  if (step == 8 && taps == 16) return sum_overlapping<8>(from, weights, count, to);
  if (step == 16 && taps == 32) return sum_overlapping<16>(from, weights, count, to);
  for (Size i = 0; i < count; ++i, from += step) {
    float sum = 0;
    for (int k = 0; k < taps; ++k) sum += weights[k] * from[k];
    to[i] = sum;
  }
}

void blend(const float* const* rows, const float* weights, int taps, int channels, Size count,
           Size stride, float* to) {
  with_taps(weights, taps, [=](auto weight) {
    const Column column(weight, rows);
    for (Size first = 0; first < channels * stride; first += stride) {
      for (Size i = first; i < first + count; i += kLanes)
        store(to + i, weighted_sum(weight, [&](int k) { return load(column.rows[k] + i); }));
    }
  });
}

// It adds in the order of sum_down and sum_along, and so gives their bytes.
template <int kTaps>
void pool_with(const float* const* rows, Size row_stride, const float* weights, int channels,
               Size count, Size stride, float* to) {
  const Taps<kTaps> weight(weights);
  const Column column(weight, rows);
  for (Size offset = 0; offset < channels * row_stride; offset += row_stride, to += stride) {
    const auto down = [&](Size i) EDGEFOLD_IN_PLACE {
      prefetch(column.rows[kTaps - 1] + offset + i + kAhead);
      return weighted_sum(weight, [&](int k) { return load(column.rows[k] + offset + i); });
    };
    if constexpr (kTaps % 2) {
      Neighbours sums(down(-kLanes), down(0));
      Floats next = down(kLanes);  // runs ahead, so that the sum along need not wait for it
      for (Size i = 0; i < count; i += kLanes) {
        sums.advance(next);
        if (i + kLanes < count) next = down(i + 2 * kLanes);
        store(to + i, weighted_sum(weight, [&](int k) { return sums.at(k - kTaps / 2); }));
      }
    } else {
      Halving row(down(-kLanes), down(0), down(kLanes));
      for (Size i = 0; i < count; i += kLanes) {
        const Floats low = down(2 * i + 2 * kLanes);
        prefetch(to + i + kAhead);
        store(to + i, row.next(weight, low, i + kLanes < count ? down(2 * i + 3 * kLanes) : low));
      }
    }
  }
}

void pool(const float* const* rows, Size row_stride, const float* weights, int taps, int channels,
          Size count, Size stride, float* to) {
  constexpr decltype(&pool_with<4>) kByTaps[] = {pool_with<4>, pool_with<5>, pool_with<6>,
                                                 pool_with<7>};
  kByTaps[taps - 4](rows, row_stride, weights, channels, count, stride, to);
}

void pool_pair(const float* const* rows, const float* weights, int channels, Size count,
               Size stride, float* upper, float* lower) {
  constexpr int kTaps = 7;
  const Taps<kTaps> weight(weights);
  const float* near[kTaps + 1];
  for (int k = 0; k <= kTaps; ++k) near[k] = rows[k];
  struct Pair {
    Floats upper, lower;
  };
  const auto down = [&](Size i) EDGEFOLD_IN_PLACE {
    prefetch(near[kTaps - 1] + i + kAhead), prefetch(near[kTaps] + i + kAhead);
    Floats values[kTaps + 1];
    for (int k = 0; k <= kTaps; ++k) values[k] = held(load(near[k] + i));
    return Pair{weighted_sum(weight, [&](int k) { return values[k]; }),
                weighted_sum(weight, [&](int k) { return values[k + 1]; })};
  };
  for (Size start = 0; start < channels * stride; start += stride) {
    const Pair before = down(start - kLanes), first = down(start);
    Neighbours above(before.upper, first.upper), below(before.lower, first.lower);
    Pair next = down(start + kLanes);
    for (Size i = start; i < start + count; i += kLanes) {
      above.advance(next.upper), below.advance(next.lower);
      if (i + kLanes < start + count) next = down(i + 2 * kLanes);
      store(upper + i, weighted_sum(weight, [&](int k) { return above.at(k - kTaps / 2); }));
      store(lower + i, weighted_sum(weight, [&](int k) { return below.at(k - kTaps / 2); }));
    }
  }
}

void enlarge(const float* near, const float* far, Size count, float* to) {
  const auto between = [&](Size i) { return fma(Floats(3), load(near + i), load(far + i)); };
  for (Size i = 0; i < count; i += kLanes) {
    const Floats own = 3.0f / 16 * between(i);
    const Floats left = fma(Floats(1.0f / 16), between(i - 1), own);
    const Floats right = fma(Floats(1.0f / 16), between(i + 1), own);
#ifdef __AVX512F__  // xsimd's zips take several steps each
    const Ints lanes = to_ints(lane_numbers()), low = (lanes >> 1) + (lanes & 1) * kLanes;
    store(to + 2 * i, Floats(_mm512_permutex2var_ps(left, low, right)));
    store(to + 2 * i + kLanes, Floats(_mm512_permutex2var_ps(left, low + kLanes / 2, right)));
#else
    store(to + 2 * i, zip_lo(left, right));
    store(to + 2 * i + kLanes, zip_hi(left, right));
#endif
  }
}

}  // namespace

template <>
const PoolingKernels& kernel_table<PoolingKernels, kIsa>() {
  static constexpr PoolingKernels table{sum_down, sum_along, blend, pool, pool_pair, enlarge};
  return table;
}

}  // namespace edgefold
