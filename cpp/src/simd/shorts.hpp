// 16-bit integers, two to a lane. They halve what a dot product loads and multiplies.
#pragma once

#include "simd/sideways.hpp"

namespace edgefold {
namespace {

// to_shorts gives a and then b, rounded and saturated, with NaN as the lowest value. multiply_pairs
// adds the two products in each lane.
#if defined(__AVX512F__)
EDGEFOLD_INLINE Ints to_shorts(Floats a, Floats b) {
  return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7),
                                  _mm512_packs_epi32(_mm512_cvtps_epi32(a), _mm512_cvtps_epi32(b)));
}
EDGEFOLD_INLINE Ints multiply_pairs(Ints a, Ints b) { return _mm512_madd_epi16(a, b); }
EDGEFOLD_INLINE bool share_a_bit(Ints a, Ints b) { return _mm512_test_epi32_mask(a, b); }
#elif defined(__AVX2__)
EDGEFOLD_INLINE Ints to_shorts(Floats a, Floats b) {
  return _mm256_permute4x64_epi64(_mm256_packs_epi32(_mm256_cvtps_epi32(a), _mm256_cvtps_epi32(b)),
                                  0xd8);
}
EDGEFOLD_INLINE Ints multiply_pairs(Ints a, Ints b) { return _mm256_madd_epi16(a, b); }
EDGEFOLD_INLINE bool share_a_bit(Ints a, Ints b) { return !_mm256_testz_si256(a, b); }
#elif EDGEFOLD_X86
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

EDGEFOLD_INLINE Ints add_products_of_pairs(Ints sum, Ints a, Ints b) {
#if defined(__AVX512F__)
  return _mm512_dpwssd_epi32(sum, a, b);
#elif defined(__AVX2__) && defined(__GNUC__) && !defined(__clang__)
  // GCC would make all the products first and spill them, or keep two copies of each sum.
  asm("vpaddd %1, %0, %0" : "+x"(sum.data) : "x"(multiply_pairs(a, b).data));
  return sum;
#else
  return sum + multiply_pairs(a, b);
#endif
}

// The same, with one pair for all lanes.
EDGEFOLD_INLINE Ints add_products_of_pairs(Ints sum, Ints a, const std::int16_t (&b)[2]) {
  const std::int32_t& pair = *reinterpret_cast<const std::int32_t*>(b);
#if defined(__AVX512F__) && defined(__GNUC__) && !defined(__clang__)
  // In a loop, GCC would copy each sum twice and broadcast apart: four instructions for one.
  asm("vpdpwssd %2%{1to16%}, %1, %0" : "+v"(sum.data) : "v"(a.data), "m"(pair));
  return sum;
#else
  return add_products_of_pairs(sum, a, Ints(pair));
#endif
}

// Each lane has its a in the low half and its b in the high one, saturated.
EDGEFOLD_INLINE Ints pair_up(Ints a, Ints b) {
#if defined(__AVX512F__)
  const __m128i order = _mm_setr_epi32(0x09080100, 0x0b0a0302, 0x0d0c0504, 0x0f0e0706);
  return _mm512_shuffle_epi8(_mm512_packs_epi32(a, b), _mm512_broadcast_i32x4(order));
#elif defined(__AVX2__)
  const __m128i order = _mm_setr_epi32(0x09080100, 0x0b0a0302, 0x0d0c0504, 0x0f0e0706);
  return _mm256_shuffle_epi8(_mm256_packs_epi32(a, b), _mm256_broadcastsi128_si256(order));
#elif EDGEFOLD_X86
  return _mm_packs_epi32(_mm_unpacklo_epi32(a, b), _mm_unpackhi_epi32(a, b));
#else
  return vreinterpretq_s32_s16(
      vcombine_s16(vqmovn_s32(vzip1q_s32(a, b)), vqmovn_s32(vzip2q_s32(a, b))));
#endif
}

using Words = xsimd::batch<std::uint16_t>;

EDGEFOLD_INLINE Words load(const std::uint16_t* from) { return Words::load_unaligned(from); }
EDGEFOLD_INLINE Ints as_ints(Words bits) { return xsimd::bitwise_cast<std::int32_t>(bits); }

// These two are of both halves of each lane. The lowest value is its own absolute value.
EDGEFOLD_INLINE Ints rectified_shorts(Ints bits) {
  using Shorts = xsimd::batch<std::int16_t>;
  return xsimd::bitwise_cast<std::int32_t>(max(xsimd::bitwise_cast<std::int16_t>(bits), Shorts(0)));
}
EDGEFOLD_INLINE Ints abs_of_shorts(Ints bits) {
  return xsimd::bitwise_cast<std::int32_t>(abs(xsimd::bitwise_cast<std::int16_t>(bits)));
}

// Each word plus kWordBias, which takes no conversion: it only has an exponent put above it.
constexpr float kWordBias = 0x1p23f;
EDGEFOLD_INLINE Two<Floats> biased_floats(Words words) {
  const Words exponent = 0x4b00;
#if defined(__AVX512F__)
  words = _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7), words);
  const Words low = _mm512_unpacklo_epi16(words, exponent),
              high = _mm512_unpackhi_epi16(words, exponent);
#elif defined(__AVX2__)
  words = _mm256_permute4x64_epi64(words, 0xd8);
  const Words low = _mm256_unpacklo_epi16(words, exponent),
              high = _mm256_unpackhi_epi16(words, exponent);
#else
  const Words low = zip_lo(words, exponent), high = zip_hi(words, exponent);
#endif
  return {as_floats(as_ints(low)), as_floats(as_ints(high))};
}

}  // namespace
}  // namespace edgefold
