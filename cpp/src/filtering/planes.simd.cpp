#include "filtering/plane_kernels.hpp"
#include "image/pixel_kernels.hpp"
#include "simd/shorts.hpp"
#include "simd/sideways.hpp"
#include "simd/slides.hpp"

namespace edgefold {
namespace {

using Size = std::ptrdiff_t;

bool has_holes(const float* row, Size count) {
  Floats sum = 0;  // of values within kLargestValue, so only NaN makes it NaN
  Size i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) sum += load(row + i) + load(row + i + kLanes);
  for (; i < count; i += kLanes) sum += select(first_lanes(count - i), load(row + i), Floats(0));
  return any(sum != sum);
}

void fill(const float* row, Size stride, Size count, float* to) {
  for (Size i = 0; i < count; i += kLanes) {
    const Floats own = load(row + i);
    store(to + i, own);
    if (all(own == own)) continue;
    Floats sum = 0, present = 0;
    EDGEFOLD_UNROLL(9)
    for (int k = 0; k < 9; ++k) {
      const Floats value = load(row + (k / 3 - 1) * stride + i + k % 3 - 1);
      sum += select(value == value, value, Floats(0));
      present = incr_if(present, value == value);
    }
    store(to + i, select(own == own, own, sum / present));
  }
}

void split(const float* row, Size count, bool add, float* even, float* odd) {
  const auto put = [add](float* to, const float* from) EDGEFOLD_IN_PLACE {
    const Floats value = even_lanes(load(from), load(from + kLanes));
    store(to, select(value == value, value, Floats(0)) + (add ? load(to) : Floats(0)));
  };
  for (Size i = 0; i < count; i += kLanes)
    put(even + i, row + 2 * i), put(odd + i, row + 2 * i + 1);
}

void join(const float* even, const float* odd, Size count, float* row) {
  for (Size i = 0; i < count; i += kLanes) {
    store(row + 2 * i, zip_lo(load(even + i), load(odd + i)));
    store(row + 2 * i + kLanes, zip_hi(load(even + i), load(odd + i)));
  }
}

void enlarge(const float* upper, const float* lower, float down, float shift, Size count,
             float* to) {
  const auto between = [=](Size i) EDGEFOLD_IN_PLACE {
    const Floats above = load(upper + i);
    return above + down * (load(lower + i) - above);
  };
  for (Size i = 0; i < count; i += kLanes) {
    const Floats own = between(i), left = own + (0.25f - shift) * (between(i - 1) - own),
                 right = own + (0.25f + shift) * (between(i + 1) - own);
    store(to + 2 * i, zip_lo(left, right));
    store(to + 2 * i + kLanes, zip_hi(left, right));
  }
}

void difference(const float* filtered, const float* original, Size count, float* to) {
  for (Size i = 0; i < count; i += kLanes) {
    const Floats change = load(filtered + i) - load(original + i);
    store(to + i, select(abs(change) < HUGE_VALF, change, Floats(0)));
  }
}

void turn_back(float* planes, Size stride, Size count) {
  for (Size i = 0; i < count; i += kLanes) {
    float* const at = planes + i;
    const Floats grey = load(at), warm = load(at + stride), purple = load(at + 2 * stride);
    for (int k = 0; k < 3; ++k)
      store(at + k * stride,
            grey + kOpponentColours[1][k] * warm + kOpponentColours[2][k] * purple);
  }
}

void dither(float* row, float unit, Size y, Size x, Size count) {
  // 2^32 over the plastic number and over its square: their multiples fill a square most evenly.
  constexpr std::uint32_t kAcross = 3242174889u, kDown = 2447445414u;
  const auto start = static_cast<std::uint32_t>(y * kDown + x * kAcross);
  Ints phase = to_ints(lane_numbers()) * static_cast<std::int32_t>(kAcross) +
               static_cast<std::int32_t>(start);
  for (Size i = 0; i < count; i += kLanes, phase += static_cast<std::int32_t>(kAcross * kLanes)) {
    // Never quite a half, so that the errors of floats change no pixel.
    const Floats nudge = (to_floats(phase >> 24) + 0.5f) * (1.0f / 256);
    store(row + i, nearbyint(load(row + i) * unit + nudge));
  }
}

// The compiler vectorises this.
void interleave_three(const float* EDGEFOLD_RESTRICT planes, Size stride, Size count,
                      float* EDGEFOLD_RESTRICT to) {
  for (Size i = 0; i < count; ++i) {
    EDGEFOLD_UNROLL(3)
    for (int k = 0; k < 3; ++k) to[3 * i + k] = planes[k * stride + i];
  }
}

void interleave(const float* planes, Size stride, Size count, int channels, float* to) {
  if (channels == 3) return interleave_three(planes, stride, count, to);
  Size i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    Floats rows[] = {load(planes + i), load(planes + stride + i), load(planes + 2 * stride + i), 0};
    transpose_within_quads(rows);
    for (int first = 0; first < 4; first += kQuads) {
      transpose_quads(rows + first, 1);
      for (int k = 0; k < kQuads; ++k) store(to + 4 * (i + 4 * k + first), rows[first + k]);
    }
  }
  for (; i < count; ++i) {
    for (int k = 0; k < 4; ++k) to[4 * i + k] = k < 3 ? planes[k * stride + i] : 0;
  }
}

// The sums are twice as wide as the values, which the compiler vectorises well.
template <class T, class Sum>
void add_to(T* EDGEFOLD_RESTRICT values, const float* changes, Size count) {
  constexpr Sum kHighest = static_cast<T>(-1);
  constexpr Size kRun = 1024, kStep = kLanes * sizeof(float) / sizeof(Sum);
  Sum whole[kRun];
  for (Size run = 0; count > 0; count -= run, values += run, changes += run) {
    run = count < kRun ? count : kRun;
    for (Size i = 0; i < run; i += kStep) {
      const Floats change = load(changes + i);
      store(reinterpret_cast<std::int32_t*>(whole + i),
            kStep > kLanes ? to_shorts(change, load(changes + i + kLanes))
                           : to_ints(clamp(change, -kHighest, kHighest)));
    }
    for (Size i = 0; i < run; ++i) {
      const Sum rise = whole[i] < kHighest ? whole[i] : kHighest;
      const auto sum = static_cast<Sum>(values[i] + rise);
      const Sum positive = sum > 0 ? sum : Sum{0};
      values[i] = static_cast<T>(positive < kHighest ? positive : kHighest);
    }
  }
}

}  // namespace

template <>
const PlaneKernels& kernel_table<PlaneKernels, kIsa>() {
  static constexpr PlaneKernels table{has_holes,
                                      fill,
                                      split,
                                      join,
                                      enlarge,
                                      difference,
                                      turn_back,
                                      dither,
                                      interleave,
                                      add_to<std::uint8_t, std::int16_t>,
                                      add_to<std::uint16_t, std::int32_t>};
  return table;
}

}  // namespace edgefold
