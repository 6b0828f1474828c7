// Loads from scattered places, and stores to them, one for each lane.
#pragma once

#include "simd/sideways.hpp"

namespace edgefold {
namespace {

// Indices in memory, where reading one is cheaper than extracting it from a vector.
struct Indices {
  std::int32_t of[kLanes];

  Indices() = default;
  EDGEFOLD_INLINE explicit Indices(Ints at) {
    store(of, at);
    EDGEFOLD_KEEP_IN_MEMORY(of);
  }
};

EDGEFOLD_INLINE auto load_quad(const float* from) {
#ifdef __AVX2__
  return _mm_loadu_ps(from);
#else
  return load(from);
#endif
}

EDGEFOLD_INLINE Floats repeat_quad(const float* from) {
#if defined(__AVX512F__)
  return _mm512_broadcast_f32x4(load_quad(from));
#elif defined(__AVX2__)
  return _mm256_broadcast_ps(reinterpret_cast<const __m128*>(from));
#else
  return load_quad(from);
#endif
}

// A vector's worth of two runs of eight: all of both, or the start of the first.
EDGEFOLD_INLINE Floats load_eights(const float* first, [[maybe_unused]] const float* second) {
#ifdef __AVX512F__
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu_ps(first)), _mm256_loadu_ps(second),
                            1);
#else
  return load(first);
#endif
}

// Quads must be put in order: the first starts a new vector.
template <class Quad>
EDGEFOLD_INLINE Floats with_quad([[maybe_unused]] const Floats& vector, [[maybe_unused]] int place,
                                 Quad quad) {
#if defined(__AVX512F__)
  return place == 0   ? _mm512_castps128_ps512(quad)
         : place == 1 ? _mm512_insertf32x4(vector, quad, 1)
         : place == 2 ? _mm512_insertf32x4(vector, quad, 2)
                      : _mm512_insertf32x4(vector, quad, 3);
#elif defined(__AVX2__)
  return place == 0 ? _mm256_castps128_ps256(quad) : _mm256_insertf128_ps(vector, quad, 1);
#else
  return quad;
#endif
}

// Quad i of the result is quad_of(4 * i).
template <class QuadOf>
EDGEFOLD_INLINE Floats join_quads(QuadOf quad_of) {
  Floats vector;
  EDGEFOLD_UNROLL(4)
  for (int quad = 0; quad < kQuads; ++quad) vector = with_quad(vector, quad, quad_of(4 * quad));
  return vector;
}

// out[4 * row + k] = from[at + row * stride + k] for k < 4. Each index is read once.
template <int kRows = 1>
EDGEFOLD_INLINE void gather_four(const float* from, const std::int32_t* at, Floats* out,
                                 std::ptrdiff_t stride = 4) {
  const float* rows[kRows];
  for (int row = 0; row < kRows; ++row) {
    rows[row] = from + row * stride;
    // Or the compiler would add the stride again for each lane.
    EDGEFOLD_KEEP_UNLESS_CONSTANT(rows[row], stride);
  }
  EDGEFOLD_UNROLL(4)
  for (int k = 0; k < 4; ++k) {
    EDGEFOLD_UNROLL(4)
    for (int row = 0; row < kRows; ++row) {
      out[4 * row + k] = join_quads(
          [&](int lane) EDGEFOLD_IN_PLACE { return load_quad(rows[row] + at[lane + k]); });
      // Or the compiler would go row by row, and run out of registers for the indices.
      if (kRows > 1) out[4 * row + k] = held(out[4 * row + k]);
    }
  }
  EDGEFOLD_UNROLL(4)
  for (int row = 0; row < kRows; ++row) transpose_within_quads(out + 4 * row);
}

// Plain loads take half the time of the gather instruction on AMD's processors, and on those of
// Intel's that have its security fix. A broadcast is a load alone, and any unit can blend.
#ifdef __AVX2__
constexpr int kGroup = 8;
EDGEFOLD_INLINE __m256 gather_group(const float* const* at, std::ptrdiff_t offset) {
  const auto one = [&](int lane)
                       EDGEFOLD_IN_PLACE { return _mm256_broadcast_ss(at[lane] + offset); };
  const auto four = [&](int lane) EDGEFOLD_IN_PLACE {
    return _mm256_blend_ps(_mm256_blend_ps(one(lane), one(lane + 1), 0xaa),
                           _mm256_blend_ps(one(lane + 2), one(lane + 3), 0xaa), 0xcc);
  };
  return _mm256_blend_ps(four(0), four(4), 0xf0);
}
#else
constexpr int kGroup = 4;
EDGEFOLD_INLINE Floats gather_group(const float* const* at, std::ptrdiff_t offset) {
  return Floats(at[0][offset], at[1][offset], at[2][offset], at[3][offset]);
}
#endif

// out[k] = from[at + offset_of(k)]. Each index is read once.
template <int kRows, class OffsetOf>
EDGEFOLD_INLINE void gather_rows(const float* from, const std::int32_t* at, Floats (&out)[kRows],
                                 OffsetOf offset_of) {
  EDGEFOLD_UNROLL(2)
  for (int first = 0; first < kLanes; first += kGroup) {
    const float* own[kGroup];
    EDGEFOLD_UNROLL(8)
    for (int lane = 0; lane < kGroup; ++lane) {
      own[lane] = from + at[first + lane];
      // Or the compiler would keep a base for each row too, and run out of registers.
      if (kRows > 1) EDGEFOLD_KEEP_UNLESS_CONSTANT(own[lane], from);
    }
    EDGEFOLD_UNROLL(16)
    for (int k = 0; k < kRows; ++k) {
      const auto group = gather_group(own, offset_of(k));
#ifdef __AVX512F__
      out[k] = held(first ? _mm512_insertf32x8(out[k], group, 1) : _mm512_castps256_ps512(group));
#else
      out[k] = held(group);
#endif
    }
  }
}

EDGEFOLD_INLINE Floats gather(const float* from, const std::int32_t* at) {
  Floats out[1];
  gather_rows(from, at, out, [](int) { return 0; });
  return out[0];
}

// Reads four bytes from each place, even in an array of single ones.
template <class Integer>
EDGEFOLD_INLINE Ints gather(const Integer* from, const std::int32_t* at) {
  const auto read = [&](int lane) EDGEFOLD_IN_PLACE {
    std::int32_t value;
    std::memcpy(&value, from + at[lane], sizeof(value));
    return value;
  };
  return as_ints(join_quads([&](int lane) EDGEFOLD_IN_PLACE {
#ifdef __AVX2__
    return _mm_castsi128_ps(
        _mm_setr_epi32(read(lane), read(lane + 1), read(lane + 2), read(lane + 3)));
#else
    return as_floats(Ints(read(lane), read(lane + 1), read(lane + 2), read(lane + 3)));
#endif
  }));
}

// from[lane + offset], for offsets from 0 to a vector, or to 8 if that is more.
EDGEFOLD_INLINE Floats gather_near(const float* from, Ints offsets) {
  const Ints at = to_ints(lane_numbers()) + offsets;
#if defined(__AVX512F__)
  return _mm512_permutex2var_ps(load(from), at, load(from + kLanes));
#elif defined(__AVX2__)
  return _mm256_blendv_ps(_mm256_permutevar8x32_ps(load(from), at),
                          _mm256_permutevar8x32_ps(load(from + kLanes), at), as_floats(at << 28));
#else
  return gather(from, Indices(at).of);
#endif
}

template <class Number>
EDGEFOLD_INLINE auto gather(const Number* from, Ints at) {
  return gather(from, Indices(at).of);
}

// to[at] = values, in the lanes whose bits are set.
EDGEFOLD_INLINE void scatter(float* to, const std::int32_t* at, unsigned lanes, Floats values) {
#ifdef __AVX512F__
  _mm512_mask_i32scatter_ps(to, static_cast<__mmask16>(lanes), load(at), values, sizeof(float));
#else
  float each[kLanes];
  store(each, values);
  for (; lanes; lanes &= lanes - 1) to[at[lowest_bit(lanes)]] = each[lowest_bit(lanes)];
#endif
}

}  // namespace
}  // namespace edgefold
