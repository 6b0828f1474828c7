// Vectors that begin part of the way through another.
#pragma once

#include "simd/lanes.hpp"

namespace edgefold {
namespace {

template <int kFirst>
struct LanesFrom {
  static constexpr unsigned get(unsigned lane, unsigned) { return kFirst + lane; }
};

// Lanes kFirst onwards of two vectors laid end to end.
template <int kFirst>
EDGEFOLD_INLINE Floats slide(Floats low, Floats high) {
#if defined(__AVX512F__)
  return as_floats(Ints(_mm512_alignr_epi32(as_ints(high), as_ints(low), kFirst)));
#elif defined(__AVX2__)
  const __m256i middle = _mm256_castps_si256(_mm256_permute2f128_ps(low, high, 0x21));
  if (kFirst == 4) return _mm256_castsi256_ps(middle);
  return _mm256_castsi256_ps(
      kFirst < 4 ? _mm256_alignr_epi8(middle, _mm256_castps_si256(low), 4 * (kFirst % 4))
                 : _mm256_alignr_epi8(_mm256_castps_si256(high), middle, 4 * (kFirst % 4)));
#else
  return shuffle(low, high, xsimd::make_batch_constant<unsigned, LanesFrom<kFirst>>());
#endif
}

// Calls use(at), where at(k) is load(from + k) for k below `count`. It may read two whole vectors.
template <class Use>
EDGEFOLD_INLINE Floats with_slid_loads(const float* from, [[maybe_unused]] int count, Use use) {
#ifdef __AVX512F__
  // Every unaligned load spans two cache lines, and costs more than a permutation.
  if (count <= kLanes) {
    const Floats low = load(from), high = load(from + kLanes);
    return use([&](int k) {
      return k == 0 ? low : Floats(_mm512_permutex2var_ps(low, to_ints(lane_numbers()) + k, high));
    });
  }
#endif
  return use([&](int k) { return load(from + k); });
}

// Goes along a row a vector at a time, with the pixels either side. With AVX-512 a load off its
// cache line costs two, and a shift half of one.
class RowCursor {
 public:
  EDGEFOLD_INLINE explicit RowCursor(const float* at) : here(load(at - kLanes)), next_(load(at)) {}
  EDGEFOLD_INLINE void advance_to(const float* at) {
#ifdef __AVX512F__
    left = as_floats(Ints(_mm512_alignr_epi32(as_ints(next_), as_ints(here), kLanes - 1)));
    here = next_, next_ = held(load(at + kLanes));
    right = as_floats(Ints(_mm512_alignr_epi32(as_ints(next_), as_ints(here), 1)));
#else
    left = load(at - 1), here = load(at), right = load(at + 1);
#endif
  }

  Floats left, here, right;

 private:
  Floats next_;
};

// Three vectors of a row that is computed as it goes, and is never stored.
class Neighbours {
 public:
  EDGEFOLD_INLINE Neighbours(Floats before_first, Floats first)
      : here_(before_first), next_(first) {}
  EDGEFOLD_INLINE void advance(Floats next) { last_ = here_, here_ = next_, next_ = next; }

  // For a constant from -3 to 3.
  EDGEFOLD_INLINE Floats at(int offset) const {
    switch (offset) {
      case -3:
        return slide<kLanes - 3>(last_, here_);
      case -2:
        return slide<kLanes - 2>(last_, here_);
      case -1:
        return slide<kLanes - 1>(last_, here_);
      case 1:
        return slide<1>(here_, next_);
      case 2:
        return slide<2>(here_, next_);
      case 3:
        return slide<3>(here_, next_);
      default:
        return here_;
    }
  }

 private:
  Floats last_ = 0, here_, next_;
};

template <int kFirst>
struct AlternateLanes {
  static constexpr unsigned get(unsigned lane, unsigned) { return 2 * lane + kFirst; }
};

// Of two vectors laid end to end.
EDGEFOLD_INLINE Floats even_lanes(Floats low, Floats high) {
  return shuffle(low, high, xsimd::make_batch_constant<unsigned, AlternateLanes<0>>());
}
EDGEFOLD_INLINE Floats odd_lanes(Floats low, Floats high) {
  return shuffle(low, high, xsimd::make_batch_constant<unsigned, AlternateLanes<1>>());
}

}  // namespace
}  // namespace edgefold
