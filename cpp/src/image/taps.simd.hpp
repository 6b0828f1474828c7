// Weighted sums. The usual tap counts are compiled apart, so that their weights stay in registers.
#pragma once

#include "simd/lanes.hpp"

namespace edgefold {
namespace {

template <int kCount>
struct Taps {
  Floats weights[kCount];
  explicit Taps(const float* from) {
    for (int k = 0; k < kCount; ++k) weights[k] = from[k];
  }
  static constexpr int size() { return kCount; }
  Floats operator[](int k) const { return weights[k]; }
};

struct AnyTaps {
  const float* weights;
  int count;
  int size() const { return count; }
  Floats operator[](int k) const { return weights[k]; }
};

template <class Loop>
EDGEFOLD_INLINE void with_taps(const float* weights, int count, Loop loop) {
  if (count == 2) return loop(Taps<2>(weights));
  if (count == 4) return loop(Taps<4>(weights));
  if (count == 5) return loop(Taps<5>(weights));
  if (count == 6) return loop(Taps<6>(weights));
  if (count == 7) return loop(Taps<7>(weights));
  if (count == 8) return loop(Taps<8>(weights));
  if (count == 9) return loop(Taps<9>(weights));
  loop(AnyTaps{weights, count});
}

template <class Weights, class At>
EDGEFOLD_INLINE Floats weighted_sum(const Weights& weights, At at) {
  Floats sum = weights[0] * at(0);
  for (int k = 1; k < weights.size(); ++k) sum = fma(weights[k], at(k), sum);
  return sum;
}

// A local copy of the row pointers, which the compiler need not reload after each store.
template <class Weights>
struct Column {
  const float* const* rows;
  Column(const Weights&, const float* const* from) : rows(from) {}
};
template <int kCount>
struct Column<Taps<kCount>> {
  const float* rows[kCount];
  Column(const Taps<kCount>&, const float* const* from) {
    for (int k = 0; k < kCount; ++k) rows[k] = from[k];
  }
};

}  // namespace
}  // namespace edgefold
