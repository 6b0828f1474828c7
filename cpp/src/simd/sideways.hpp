// From data that lies along a vector to a point in each lane, and back.
//
// A quad is four adjacent lanes. Shuffles within quads are twice as quick as those between them.
#pragma once

#include "simd/lanes.hpp"

namespace edgefold {
namespace {

constexpr int kQuads = kLanes / 4;

template <class Vector>
struct Two {
  Vector first, second;
};

// In each quad, `singles` gives a0 b0 a1 b1 and a2 b2 a3 b3, and `pairs` gives a0 a1 b0 b1 and
// a2 a3 b2 b3. `quads` gives the even quads of a and then b, and the odd ones.
#if defined(__AVX512F__)
EDGEFOLD_INLINE Two<Floats> singles(Floats a, Floats b) {
  return {_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b)};
}
EDGEFOLD_INLINE Two<Floats> pairs(Floats a, Floats b) {
  return {_mm512_shuffle_ps(a, b, 0x44), _mm512_shuffle_ps(a, b, 0xee)};
}
EDGEFOLD_INLINE Two<Floats> quads(Floats a, Floats b) {
  return {_mm512_shuffle_f32x4(a, b, 0x88), _mm512_shuffle_f32x4(a, b, 0xdd)};
}
#elif defined(__AVX2__)
EDGEFOLD_INLINE Two<Floats> singles(Floats a, Floats b) {
  return {_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b)};
}
EDGEFOLD_INLINE Two<Floats> pairs(Floats a, Floats b) {
  return {_mm256_shuffle_ps(a, b, 0x44), _mm256_shuffle_ps(a, b, 0xee)};
}
EDGEFOLD_INLINE Two<Floats> quads(Floats a, Floats b) {
  return {_mm256_permute2f128_ps(a, b, 0x20), _mm256_permute2f128_ps(a, b, 0x31)};
}
#else
EDGEFOLD_INLINE Two<Floats> singles(Floats a, Floats b) { return {zip_lo(a, b), zip_hi(a, b)}; }
EDGEFOLD_INLINE Two<Floats> pairs(Floats a, Floats b) {
  const auto c = xsimd::bitwise_cast<double>(a), d = xsimd::bitwise_cast<double>(b);
  return {xsimd::bitwise_cast<float>(zip_lo(c, d)), xsimd::bitwise_cast<float>(zip_hi(c, d))};
}
EDGEFOLD_INLINE Two<Floats> quads(Floats a, Floats b) { return {a, b}; }
#endif

template <class Vector>
EDGEFOLD_INLINE Vector added(Two<Floats> two) {
  using Number = typename Vector::value_type;
  return xsimd::bitwise_cast<Number>(two.first) + xsimd::bitwise_cast<Number>(two.second);
}

// The sums of lanes 0 and 1, 2 and 3 and so on, of a and then of b.
EDGEFOLD_INLINE Ints sums_of_neighbours(Ints a, Ints b) {
#if defined(__AVX512F__)
  const Ints even = to_ints(2.0f * lane_numbers());
  return Ints(_mm512_permutex2var_epi32(a, even, b)) +
         Ints(_mm512_permutex2var_epi32(a, even + 1, b));
#elif defined(__AVX2__)
  return _mm256_permute4x64_epi64(_mm256_hadd_epi32(a, b), 0xd8);
#else
  const auto halves = pairs(as_floats(a), as_floats(b)),
             mixed = singles(halves.first, halves.second);
  return added<Ints>(pairs(mixed.first, mixed.second));
#endif
}

// Each quad of the result has the sums of that quad in a, b, c and d.
template <class Vector>
EDGEFOLD_INLINE Vector sums_within_quads(Vector a, Vector b, Vector c, Vector d) {
  return added<Vector>(pairs(as_floats(added<Vector>(singles(as_floats(a), as_floats(b)))),
                             as_floats(added<Vector>(singles(as_floats(c), as_floats(d))))));
}

// Quad i of the result is the sum of the quads of rows[i].
template <int kRows = kQuads, class Vector>
EDGEFOLD_INLINE Vector sums_of_quads(const Vector* rows) {
  if constexpr (kRows == 1) {
    return rows[0];
  } else {
    return added<Vector>(quads(as_floats(sums_of_quads<kRows / 2>(rows)),
                               as_floats(sums_of_quads<kRows / 2>(rows + kRows / 2))));
  }
}

// Lane i of the result is the sum of the lanes of rows[i].
template <class Vector>
EDGEFOLD_INLINE Vector row_sums(const Vector* rows) {
  Vector sums[kQuads];
  EDGEFOLD_UNROLL(4)
  for (int k = 0; k < kQuads; ++k, rows += 4)
    sums[k] = sums_within_quads(rows[0], rows[1], rows[2], rows[3]);
  return sums_of_quads(sums);
}

// Of four rows.
EDGEFOLD_INLINE void transpose_within_quads(Floats* rows) {
  const auto ab = singles(rows[0], rows[1]), cd = singles(rows[2], rows[3]);
  const auto low = pairs(ab.first, cd.first), high = pairs(ab.second, cd.second);
  rows[0] = low.first, rows[1] = low.second, rows[2] = high.first, rows[3] = high.second;
}

// Of kQuads rows, `step` apart.
EDGEFOLD_INLINE void transpose_quads(Floats* rows, int step) {
  if constexpr (kQuads == 2) {
    const auto both = quads(rows[0], rows[step]);
    rows[0] = both.first, rows[step] = both.second;
  } else if constexpr (kQuads == 4) {
    const auto ab = quads(rows[0], rows[step]), cd = quads(rows[2 * step], rows[3 * step]);
    const auto even = quads(ab.first, cd.first), odd = quads(ab.second, cd.second);
    rows[0] = even.first, rows[step] = odd.first;
    rows[2 * step] = even.second, rows[3 * step] = odd.second;
  }
}

EDGEFOLD_INLINE void transpose(Floats* rows) {
  EDGEFOLD_UNROLL(4)
  for (int k = 0; k < kLanes; k += 4) transpose_within_quads(rows + k);
  EDGEFOLD_UNROLL(4)
  for (int k = 0; k < 4; ++k) transpose_quads(rows + k, 4);
}

// Four vectors of consecutive quads: out[k] has element k of each.
EDGEFOLD_INLINE void deal_quads(const Floats* rows, Floats* out) {
  constexpr int kGroups = 4 / kQuads;
  for (int group = 0; group < kGroups; ++group) {
    for (int k = 0; k < kQuads; ++k) out[group * kQuads + k] = rows[k * kGroups + group];
    transpose_quads(out + group * kQuads, 1);
  }
  transpose_within_quads(out);
}

}  // namespace
}  // namespace edgefold
