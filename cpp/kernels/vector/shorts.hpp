// 16-bit integers, two to a lane. They halve what a dot product loads and multiplies.
#pragma once

#include "kernels/vector/lanes.hpp"

namespace edgefold {
namespace {

// to_shorts rounds and saturates, and makes NaN the lowest value. Each quad of its result has that
// quad of a, and then that of b. multiply_pairs adds the two products in each lane.
#if defined(__AVX512F__)
EDGEFOLD_INLINE Ints to_shorts(Floats a, Floats b) {
  return _mm512_packs_epi32(_mm512_cvtps_epi32(a), _mm512_cvtps_epi32(b));
}
EDGEFOLD_INLINE Ints multiply_pairs(Ints a, Ints b) { return _mm512_madd_epi16(a, b); }
EDGEFOLD_INLINE bool share_a_bit(Ints a, Ints b) { return _mm512_test_epi32_mask(a, b); }
#elif defined(__AVX2__)
EDGEFOLD_INLINE Ints to_shorts(Floats a, Floats b) {
  return _mm256_packs_epi32(_mm256_cvtps_epi32(a), _mm256_cvtps_epi32(b));
}
EDGEFOLD_INLINE Ints multiply_pairs(Ints a, Ints b) { return _mm256_madd_epi16(a, b); }
EDGEFOLD_INLINE bool share_a_bit(Ints a, Ints b) { return !_mm256_testz_si256(a, b); }
#elif defined(__SSE2__)
EDGEFOLD_INLINE Ints to_shorts(Floats a, Floats b) {
  return _mm_packs_epi32(_mm_cvtps_epi32(a), _mm_cvtps_epi32(b));
}
EDGEFOLD_INLINE Ints multiply_pairs(Ints a, Ints b) { return _mm_madd_epi16(a, b); }
EDGEFOLD_INLINE bool share_a_bit(Ints a, Ints b) { return any((a & b) != 0); }
#else
EDGEFOLD_INLINE Ints to_shorts(Floats a, Floats b) {
  const auto narrow = [](Floats value) {
    return vqmovn_s32(vcvtnq_s32_f32(vmaxnmq_f32(value, vdupq_n_f32(-1e9f))));
  };
  return vreinterpretq_s32_s16(vcombine_s16(narrow(a), narrow(b)));
}
EDGEFOLD_INLINE Ints multiply_pairs(Ints a, Ints b) {
  const int16x8_t c = vreinterpretq_s16_s32(a), d = vreinterpretq_s16_s32(b);
  return vpaddq_s32(vmull_s16(vget_low_s16(c), vget_low_s16(d)), vmull_high_s16(c, d));
}
EDGEFOLD_INLINE bool share_a_bit(Ints a, Ints b) { return any((a & b) != 0); }
#endif

}  // namespace
}  // namespace edgefold
