// A window of step 2 along a row that is computed as it goes, and is never stored.
#pragma once

#include "image/taps.simd.hpp"
#include "simd/slides.hpp"

namespace edgefold {
namespace {

// The window is centred on an even sample and the next. It adds in the order of sum_along, and so
// gives its bytes.
class Halving {
 public:
  // The row's vector before its start, and its first two.
  EDGEFOLD_INLINE Halving(Floats before, Floats first, Floats second)
      : even_(even_lanes(before, before), even_lanes(first, second)),
        odd_(odd_lanes(before, before), odd_lanes(first, second)) {}

  // Takes the next two vectors, and returns the half of the two before them. The last half does not
  // depend on `high`.
  template <int kTaps>
  EDGEFOLD_INLINE Floats next(const Taps<kTaps>& weight, Floats low, Floats high) {
    even_.advance(even_lanes(low, high)), odd_.advance(odd_lanes(low, high));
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
