// Every builtin, pragma and attribute, in the forms of GCC and Clang and of MSVC.
#pragma once

#include <cstdint>

#if defined(__x86_64__) || defined(_M_X64)
#define EDGEFOLD_X86 1
#else
#define EDGEFOLD_X86 0
#endif

#if defined(__GNUC__) || defined(__clang__)

#define EDGEFOLD_PRAGMA(text) _Pragma(#text)
#define EDGEFOLD_UNROLL(count) EDGEFOLD_PRAGMA(GCC unroll count)
#define EDGEFOLD_IN_PLACE __attribute__((always_inline))  // after a lambda's parameters
#define EDGEFOLD_INLINE inline __attribute__((always_inline))
#define EDGEFOLD_APART __attribute__((noinline))  // a rare path, or a loop that needs all registers
#define EDGEFOLD_RESTRICT __restrict

// Each hides a value from the optimiser, which then leaves it where it is.
#define EDGEFOLD_KEEP_IN_MEMORY(value) asm("" : "+m"(value))
#define EDGEFOLD_KEEP_IN_VECTOR(value) asm volatile("" : "+v"(value))
#define EDGEFOLD_KEEP_UNLESS_CONSTANT(value, source) \
  if (!__builtin_constant_p(source)) asm("" : "+r"(value))

#else

#include <intrin.h>

#define EDGEFOLD_UNROLL(count)
#define EDGEFOLD_IN_PLACE [[msvc::forceinline]]
#define EDGEFOLD_INLINE __forceinline
#define EDGEFOLD_APART __declspec(noinline)
#define EDGEFOLD_RESTRICT __restrict
#define EDGEFOLD_KEEP_IN_MEMORY(value) static_cast<void>(value)
#define EDGEFOLD_KEEP_IN_VECTOR(value) static_cast<void>(value)
#define EDGEFOLD_KEEP_UNLESS_CONSTANT(value, source) static_cast<void>(value)

#endif

// GCC 12 warns about the deliberately undefined operands inside its own AVX-512 intrinsics.
#if defined(EDGEFOLD_KERNEL_ISA) && defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

namespace edgefold {

inline constexpr double kHalfTurn = 3.14159265358979323846;  // M_PI is not standard

enum class Cache { inner, outer };

// These are static, so that the copies compiled for different instruction sets stay apart.
#if defined(__GNUC__) || defined(__clang__)

template <Cache kCache = Cache::inner>
static EDGEFOLD_INLINE void prefetch(const void* address) {
  __builtin_prefetch(address, 0, kCache == Cache::inner ? 3 : 2);
}
static EDGEFOLD_INLINE int count_bits(std::uint64_t bits) { return __builtin_popcountll(bits); }
static EDGEFOLD_INLINE int lowest_bit(std::uint64_t bits) { return __builtin_ctzll(bits); }

#else

template <Cache kCache = Cache::inner>
static EDGEFOLD_INLINE void prefetch(const void* address) {
#if EDGEFOLD_X86
  _mm_prefetch(static_cast<const char*>(address),
               kCache == Cache::inner ? _MM_HINT_T0 : _MM_HINT_T1);
#else
  __prefetch(address);
#endif
}
static EDGEFOLD_INLINE int count_bits(std::uint64_t bits) {
#ifdef __AVX2__
  return static_cast<int>(__popcnt64(bits));
#else
  int count = 0;
  for (; bits; bits &= bits - 1) ++count;
  return count;
#endif
}
static EDGEFOLD_INLINE int lowest_bit(std::uint64_t bits) {
  unsigned long place;
  _BitScanForward64(&place, bits);
  return static_cast<int>(place);
}

#endif

}  // namespace edgefold
