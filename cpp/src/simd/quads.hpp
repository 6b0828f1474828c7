// Vectors whose quads each come from a place of their own.
#pragma once

#include "simd/gathers.hpp"
#include "simd/sideways.hpp"

namespace edgefold {
namespace {

// Every lane of quad i is from[i].
EDGEFOLD_INLINE Floats one_for_each_quad(const float* from) {
#if defined(__AVX512F__)
  return _mm512_permutexvar_ps(to_ints(lane_numbers()) >> 2,
                               _mm512_castps128_ps512(load_quad(from)));
#else
  return join_quads([&](int lane) EDGEFOLD_IN_PLACE {
    return decltype(load_quad(from))(xsimd::make_sized_batch_t<float, 4>(from[lane / 4]));
  });
#endif
}

// The quads that start at from[at[quad]], and those that start one further on. It may read
// eight values from each place.
EDGEFOLD_INLINE Two<Floats> quads_and_next(const float* from, const std::ptrdiff_t* at) {
#if defined(__AVX512F__)
  const Floats low = load_eights(from + at[0], from + at[1]),
               high = load_eights(from + at[2], from + at[3]);
  const Ints lanes = to_ints(lane_numbers()), first = lanes + (lanes & 12);
  return {_mm512_permutex2var_ps(low, first, high), _mm512_permutex2var_ps(low, first + 1, high)};
#else
  const auto quads = [&](int x) EDGEFOLD_IN_PLACE {
    return join_quads([&](int lane)
                          EDGEFOLD_IN_PLACE { return load_quad(from + at[lane / 4] + x); });
  };
  return {quads(0), quads(1)};
#endif
}

}  // namespace
}  // namespace edgefold
