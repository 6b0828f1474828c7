// Inverses and roots of finite numbers. AVX-512 takes as long to divide as to do twenty other
// things, so it takes an estimate instead. Rough ones are good to 1e-4, and the others to the last
// few bits.
#pragma once

#include "simd/lanes.hpp"

namespace edgefold {
namespace {

#ifdef __AVX512F__
EDGEFOLD_INLINE Floats rough_ratio(Floats a, Floats b) { return a * Floats(_mm512_rcp14_ps(b)); }
EDGEFOLD_INLINE Floats rough_inverse_root(Floats value) { return _mm512_rsqrt14_ps(value); }
// Also of 0.
EDGEFOLD_INLINE Floats rough_root(Floats value) {
  return value * rough_inverse_root(at_least(value, 1e-36f));
}
#else
EDGEFOLD_INLINE Floats rough_ratio(Floats a, Floats b) { return a / b; }
EDGEFOLD_INLINE Floats rough_inverse_root(Floats value) { return 1.0f / sqrt(value); }
EDGEFOLD_INLINE Floats rough_root(Floats value) { return sqrt(value); }
#endif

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
