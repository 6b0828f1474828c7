// From data that lies along a vector to a point in each lane, and back.
//
// A quad is four adjacent lanes. Shuffles within quads are twice as quick as those between them.
#pragma once

#include "kernels/vector/lanes.hpp"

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
#pragma GCC unroll 4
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
#pragma GCC unroll 4
  for (int k = 0; k < kLanes; k += 4) transpose_within_quads(rows + k);
#pragma GCC unroll 4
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

// Indices in memory, where reading one is cheaper than extracting it from a vector.
struct Indices {
  std::int32_t of[kLanes];

  Indices() = default;
  EDGEFOLD_INLINE explicit Indices(Ints at) {
    store(of, at);
    asm("" : "+m"(of));
  }
};

// Quad i of the result is quad_of(4 * i).
template <class QuadOf>
EDGEFOLD_INLINE Floats join_quads(QuadOf quad_of) {
#if defined(__AVX512F__)
  const __m512 half = _mm512_insertf32x4(_mm512_castps128_ps512(quad_of(0)), quad_of(4), 1);
  return _mm512_insertf32x4(_mm512_insertf32x4(half, quad_of(8), 2), quad_of(12), 3);
#elif defined(__AVX2__)
  return _mm256_set_m128(quad_of(4), quad_of(0));
#else
  return quad_of(0);
#endif
}

// out[4 * row + k] = from[at + row * stride + k] for k < 4. Each index is read once.
template <int kRows = 1>
EDGEFOLD_INLINE void gather_four(const float* from, const std::int32_t* at, Floats* out,
                                 std::ptrdiff_t stride = 4) {
#pragma GCC unroll 4
  for (int k = 0; k < 4; ++k) {
#pragma GCC unroll 4
    for (int row = 0; row < kRows; ++row) {
      out[4 * row + k] = join_quads([&](int lane) EDGEFOLD_IN_PLACE {
#ifdef __AVX2__
        return _mm_loadu_ps(from + row * stride + at[lane + k]);
#else
        return load(from + row * stride + at[lane + k]);
#endif
      });
      // Or the compiler would go row by row, and run out of registers for the indices.
      if (kRows > 1) out[4 * row + k] = held(out[4 * row + k]);
    }
  }
#pragma GCC unroll 4
  for (int row = 0; row < kRows; ++row) transpose_within_quads(out + 4 * row);
}

// Plain loads take half the time of the gather instruction on AMD's processors, and on those of
// Intel's that have its security fix.
EDGEFOLD_INLINE Floats gather(const float* from, const std::int32_t* at) {
  return join_quads([&](int lane) EDGEFOLD_IN_PLACE {
#ifdef __AVX2__
    __m128 quad = _mm_insert_ps(_mm_load_ss(from + at[lane]), _mm_load_ss(from + at[lane + 1]), 16);
    quad = _mm_insert_ps(quad, _mm_load_ss(from + at[lane + 2]), 32);
    return _mm_insert_ps(quad, _mm_load_ss(from + at[lane + 3]), 48);
#else
    return Floats(from[at[lane]], from[at[lane + 1]], from[at[lane + 2]], from[at[lane + 3]]);
#endif
  });
}
EDGEFOLD_INLINE Ints gather(const std::int32_t* from, const std::int32_t* at) {
  return as_ints(join_quads([&](int lane) EDGEFOLD_IN_PLACE {
#ifdef __AVX2__
    return _mm_castsi128_ps(
        _mm_setr_epi32(from[at[lane]], from[at[lane + 1]], from[at[lane + 2]], from[at[lane + 3]]));
#else
    return as_floats(
        Ints(from[at[lane]], from[at[lane + 1]], from[at[lane + 2]], from[at[lane + 3]]));
#endif
  }));
}
template <class Number>
EDGEFOLD_INLINE auto gather(const Number* from, Ints at) {
  return gather(from, Indices(at).of);
}

}  // namespace
}  // namespace edgefold
