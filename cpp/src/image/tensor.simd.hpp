// A gradient in each lane, and the sums that make its structure tensor.
#pragma once

#include "image/tensor_kernels.hpp"
#include "simd/inverses.hpp"

namespace edgefold {
namespace {

using Size = std::ptrdiff_t;

// Added to divisors, so that 0 / 0 is 0.
constexpr float kTiny = 1e-36f;

struct Vector {
  Floats x, y;
  EDGEFOLD_INLINE Floats square() const { return x * x + y * y; }
  EDGEFOLD_INLINE Vector times(Floats factor) const { return {x * factor, y * factor}; }
  EDGEFOLD_INLINE Vector unit() const { return times(inverse_root(square() + kTiny)); }
};

EDGEFOLD_INLINE Vector load_vector(const float* from, Size stride) {
  return {load(from), load(from + stride)};
}
EDGEFOLD_INLINE void store_vector(float* to, Size stride, Vector value) {
  store(to, value.x);
  store(to + stride, value.y);
}

// A filter along one axis, where at(k) is the sample k steps on.
template <const GradientTaps& kTaps, int kLast = kTaps.radius, class At>
EDGEFOLD_INLINE Floats smoothed(At at) {
  if constexpr (kLast == 0) {
    return kTaps.smooth[0] * at(0);
  } else {
    return smoothed<kTaps, kLast - 1>(at) + kTaps.smooth[kLast] * (at(kLast) + at(-kLast));
  }
}
template <const GradientTaps& kTaps, int kLast = kTaps.radius, class At>
EDGEFOLD_INLINE Floats derived(At at) {
  const Floats outer = kTaps.derive[kLast] * (at(kLast) - at(-kLast));
  if constexpr (kLast > 1) return derived<kTaps, kLast - 1>(at) + outer;
  return outer;
}

struct Gram {
  Floats xx = 0, yy = 0, xy = 0;

  EDGEFOLD_INLINE void add(Vector weighted, Vector gradient) {
    xx = fma(weighted.x, gradient.x, xx);
    yy = fma(weighted.y, gradient.y, yy);
    xy = fma(weighted.x, gradient.y, xy);
  }
  // The channels of a TensorRow.
  EDGEFOLD_INLINE Vector doubled() const { return {yy - xx, xy + xy}; }
  EDGEFOLD_INLINE Floats energy() const { return xx + yy; }
};

}  // namespace
}  // namespace edgefold
