// A window of step 2 along a row that is computed as it goes, and is never stored.
#pragma once

#include "image/taps.simd.hpp"
#include "simd/slides.hpp"

namespace edgefold {
namespace {

// The even lanes of two vectors laid end to end, or the odd ones. For AVX2, xsimd takes three
// steps and two constants.
template <int kOdd>
EDGEFOLD_INLINE Floats alternate(Floats low, Floats high) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  const __m256d quads = _mm256_castps_pd(_mm256_shuffle_ps(low, high, kOdd ? 0xdd : 0x88));
  return _mm256_castpd_ps(_mm256_permute4x64_pd(quads, 0xd8));
#else
  return kOdd ? odd_lanes(low, high) : even_lanes(low, high);
#endif
}

// The window is centred on an even sample and the next. It adds in the order of sum_along, and so
// gives its bytes.
class Halving {
 public:
  // The row's vector before its start, and its first two.
  EDGEFOLD_INLINE Halving(Floats before, Floats first, Floats second)
      : even_(alternate<0>(before, before), alternate<0>(first, second)),
        odd_(alternate<1>(before, before), alternate<1>(first, second)) {}

  // Takes the next two vectors, and returns the half of the two before them. The last half does not
  // depend on `high`.
  template <int kTaps>
  EDGEFOLD_INLINE Floats next(const Taps<kTaps>& weight, Floats low, Floats high) {
    even_.advance(alternate<0>(low, high)), odd_.advance(alternate<1>(low, high));
    return weighted_sum(weight, [&](int k) {
      const int place = k + 1 - kTaps / 2;
      return (place & 1 ? odd_ : even_).at(place >> 1);
    });
  }

 private:
  Neighbours even_, odd_;
};

}  // namespace
}  // namespace edgefold
