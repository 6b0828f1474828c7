// The vector type of this compilation, and the few operations that xsimd lacks or does slowly.
//
// Kernel sources hold no Eigen and no standard template, and keep everything in an unnamed
// namespace: the linker would otherwise be free to give baseline code an AVX-512 copy.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/compiler.hpp"
// After that, which silences a warning from within xsimd.
#include <xsimd/xsimd.hpp>

#include "simd/dispatch.hpp"

namespace edgefold {
namespace {

constexpr Isa kIsa = Isa::EDGEFOLD_KERNEL_ISA;

using Floats = xsimd::batch<float>;
using Ints = xsimd::batch<std::int32_t>;
using Mask = xsimd::batch_bool<float>;
using xsimd::select;

constexpr int kLanes = Floats::size;
constexpr float kPi = 3.14159265f;

EDGEFOLD_INLINE Floats load(const float* from) { return Floats::load_unaligned(from); }
EDGEFOLD_INLINE Ints load(const std::int32_t* from) { return Ints::load_unaligned(from); }
EDGEFOLD_INLINE void store(float* to, Floats value) { value.store_unaligned(to); }
EDGEFOLD_INLINE void store(std::int32_t* to, Ints value) { value.store_unaligned(to); }
EDGEFOLD_INLINE Floats as_floats(Floats value) { return value; }
EDGEFOLD_INLINE Floats as_floats(Ints bits) { return xsimd::bitwise_cast<float>(bits); }
EDGEFOLD_INLINE Ints as_ints(Floats bits) { return xsimd::bitwise_cast<std::int32_t>(bits); }
EDGEFOLD_INLINE Ints to_ints(Floats value) { return xsimd::batch_cast<std::int32_t>(value); }
EDGEFOLD_INLINE Floats to_floats(Ints value) { return xsimd::batch_cast<float>(value); }

EDGEFOLD_INLINE Ints select(Mask mask, Ints yes, Ints no) {
  return as_ints(xsimd::select(mask, as_floats(yes), as_floats(no)));
}
EDGEFOLD_INLINE Mask to_mask(xsimd::batch_bool<std::int32_t> mask) {
  return xsimd::batch_bool_cast<float>(mask);
}
EDGEFOLD_INLINE Floats choose(Mask mask, float yes, float no) {
  return select(mask, Floats(yes), Floats(no));
}

// xsimd would widen in two steps.
#if defined(__AVX512F__)
EDGEFOLD_INLINE Ints widen(const std::uint8_t* from) {
  return _mm512_cvtepu8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}
EDGEFOLD_INLINE Ints widen(const std::uint16_t* from) {
  return _mm512_cvtepu16_epi32(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
}
#elif defined(__AVX2__)
EDGEFOLD_INLINE Ints widen(const std::uint8_t* from) {
  return _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from)));
}
EDGEFOLD_INLINE Ints widen(const std::uint16_t* from) {
  return _mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}
#else
template <class T>
EDGEFOLD_INLINE Ints widen(const T* from) {
  return Ints::load_unaligned(from);
}
#endif

EDGEFOLD_INLINE void store_bytes(std::uint8_t* to, Ints value) {
#if defined(__AVX512F__)
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm512_cvtepi32_epi8(value));
#elif defined(__AVX2__)
  const __m128i shorts =
      _mm_packs_epi32(_mm256_castsi256_si128(value), _mm256_extracti128_si256(value, 1));
  _mm_storel_epi64(reinterpret_cast<__m128i*>(to), _mm_packus_epi16(shorts, shorts));
#else
  value.store_unaligned(to);
#endif
}

EDGEFOLD_INLINE void store_some(float* to, std::ptrdiff_t left, Floats value) {
  if (left >= kLanes) return store(to, value);
  float lanes[kLanes];
  store(lanes, value);
  for (int lane = 0; lane < left; ++lane) to[lane] = lanes[lane];
}

// Keeps a value in its register. The compiler would rather load it again, across two cache lines.
EDGEFOLD_INLINE Floats held(Floats value) {
#ifdef __AVX2__
  EDGEFOLD_KEEP_IN_VECTOR(value.data);
#endif
  return value;
}

// Odd if `sign` is negative, and else even.
EDGEFOLD_INLINE Floats with_last_bit(Floats value, Floats sign) {
  const Ints bit =
      xsimd::bitwise_cast<std::int32_t>(xsimd::bitwise_cast<std::uint32_t>(sign) >> 31);
#if defined(__AVX512F__)
  return as_floats(Ints(_mm512_ternarylogic_epi32(bit, as_ints(value), Ints(~1), 0xf8)));
#else
  return as_floats((as_ints(value) & ~1) | bit);
#endif
}

// Of its bits.
EDGEFOLD_INLINE Mask is_odd(Floats value) {
#if defined(__AVX512F__)
  return _mm512_test_epi32_mask(as_ints(value), Ints(1));
#else
  return to_mask((as_ints(value) & 1) == 1);
#endif
}

// By one bit of each lane. AVX2 reads a mask's top bit alone, which saves the comparison.
template <int kBit, class Vector>
EDGEFOLD_INLINE Vector select_by_bit(Ints bits, Vector set, Vector clear) {
#if defined(__AVX512F__)
  return select(Mask(_mm512_test_epi32_mask(bits, Ints(1 << kBit))), set, clear);
#elif defined(__AVX2__)
  const Floats chosen =
      _mm256_blendv_ps(as_floats(clear), as_floats(set), as_floats(bits << (31 - kBit)));
  return xsimd::bitwise_cast<typename Vector::value_type>(chosen);
#else
  return select(to_mask((bits & 1 << kBit) == 0), clear, set);
#endif
}

// NaN comes out as the bound, on every instruction set.
#if defined(__AVX512F__)
EDGEFOLD_INLINE Floats at_least(Floats value, Floats bound) { return _mm512_max_ps(value, bound); }
EDGEFOLD_INLINE Floats at_most(Floats value, Floats bound) { return _mm512_min_ps(value, bound); }
#elif defined(__AVX2__)
EDGEFOLD_INLINE Floats at_least(Floats value, Floats bound) { return _mm256_max_ps(value, bound); }
EDGEFOLD_INLINE Floats at_most(Floats value, Floats bound) { return _mm256_min_ps(value, bound); }
#else
EDGEFOLD_INLINE Floats at_least(Floats value, Floats bound) {
  return select(value > bound, value, bound);
}
EDGEFOLD_INLINE Floats at_most(Floats value, Floats bound) {
  return select(value < bound, value, bound);
}
#endif
EDGEFOLD_INLINE Floats clamp(Floats value, Floats low, Floats high) {
  return at_most(at_least(value, low), high);
}

EDGEFOLD_INLINE Floats lane_numbers() {
  static constexpr float numbers[kMaxLanes] = {0, 1, 2,  3,  4,  5,  6,  7,
                                               8, 9, 10, 11, 12, 13, 14, 15};
  return load(numbers);
}

EDGEFOLD_INLINE Ints alternating(std::int32_t even, std::int32_t odd) {
  return xsimd::select((to_ints(lane_numbers()) & 1) == 0, Ints(even), Ints(odd));
}

// The lanes that hold data when `left` elements remain.
EDGEFOLD_INLINE Mask first_lanes(std::ptrdiff_t left) {
  return lane_numbers() < Floats(static_cast<float>(left));
}

// Of a positive number that is not subnormal.
EDGEFOLD_INLINE Floats power_of_two_below(Floats value) {
  return as_floats(as_ints(value) & 0x7f800000);
}
EDGEFOLD_INLINE Floats inverse_of_power(Floats power) {
  return as_floats(0x7f000000 - as_ints(power));
}

// Good to 1e-4 of itself, from -100 to 100.
EDGEFOLD_INLINE Floats quick_exp2(Floats power) {
  const Floats whole = nearbyint(power), x = power - whole;
  const Floats near = 0.999928f + x * (0.693261f + x * (0.242611f + x * 0.055172f));
  return as_floats(as_ints(near) + (to_ints(whole) << 23));
}

// Good to 7% for an exponent near 1, and to 14% near -1, where it is never too low. A positive
// float's bits are nearly its logarithm.
EDGEFOLD_INLINE Floats crude_power(Floats value, float exponent) {
  const Floats one = 0x3f800000;
  return as_floats(to_ints(fma(to_floats(as_ints(value)), Floats(exponent), one - one * exponent)));
}

// Taylor series, good to 2e-5 for |angle| <= 1.3.
EDGEFOLD_INLINE Floats small_sin(Floats angle) {
  const Floats square = angle * angle;
  return angle * (1.0f + square * (-1.0f / 6 + square * (1.0f / 120 - square * (1.0f / 5130))));
}
EDGEFOLD_INLINE Floats small_cos(Floats angle) {
  const Floats square = angle * angle;
  return 1.0f +
         square * (-0.5f + square * (1.0f / 24 + square * (-1.0f / 720 + square / 41000.0f)));
}

// Good to 1e-5 from -1 to 1 (Abramowitz and Stegun, 4.4.47).
EDGEFOLD_INLINE Floats small_atan(Floats tangent) {
  const Floats square = tangent * tangent;
  return tangent * (0.999866f +
                    square * (-0.3302995f +
                              square * (0.180141f + square * (-0.085133f + square * 0.0208351f))));
}

// Into half a turn either side of 0.
EDGEFOLD_INLINE Floats least_turn(Floats angle) {
  return angle - 2 * kPi * nearbyint(angle * (1 / (2 * kPi)));
}

// The unit vector of a direction from -pi to pi, with y down.
struct Normal {
  Floats x, y;

  EDGEFOLD_INLINE explicit Normal(Floats direction) {
    const Floats sin = small_sin(0.25f * direction), half_cos = 1.0f - 2.0f * sin * sin,
                 half_sin = 2.0f * sin * small_cos(0.25f * direction);
    x = 1.0f - 2.0f * half_sin * half_sin, y = -2.0f * half_sin * half_cos;
  }
};

// Into (-pi, pi], for an angle less than one turn outside. The float nearest pi lies above pi.
EDGEFOLD_INLINE Floats wrap_angle(Floats angle) {
  angle += choose(angle <= -kPi, 2 * kPi, 0) - choose(angle > kPi, 2 * kPi, 0);
  return clamp(angle, -3.1415925f, 3.1415925f);
}

}  // namespace
}  // namespace edgefold
