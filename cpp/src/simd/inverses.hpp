// Inverses that are good to a few units in the last place, of numbers that are positive and finite.
// AVX-512 takes as long to divide as to do twenty other things, so it refines an estimate instead.
#pragma once

#include "simd/lanes.hpp"

namespace edgefold {
namespace {

EDGEFOLD_INLINE Floats inverse(Floats value) {
#ifdef __AVX512F__
  const Floats guess = _mm512_rcp14_ps(value);
  return fma(guess, fnma(value, guess, Floats(1)), guess);
#else
  return 1.0f / value;
#endif
}

EDGEFOLD_INLINE Floats inverse_root(Floats value) {
#ifdef __AVX512F__
  const Floats guess = _mm512_rsqrt14_ps(value);
  return fma(0.5f * guess, fnma(value * guess, guess, Floats(1)), guess);
#else
  return 1.0f / sqrt(value);
#endif
}

// Also of 0.
EDGEFOLD_INLINE Floats root(Floats value) {
#ifdef __AVX512F__
  return value * inverse_root(at_least(value, 1e-36f));
#else
  return sqrt(value);
#endif
}

}  // namespace
}  // namespace edgefold
