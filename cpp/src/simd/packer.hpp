// Moves the chosen lanes of a vector to consecutive memory, and back.
#pragma once

#include "simd/lanes.hpp"

namespace edgefold {
namespace {

#if defined(__AVX2__) && !defined(__AVX512F__)
// For each mask, a byte for each lane: where it comes from when packing, and when unpacking.
struct LaneOrders {
  std::uint64_t packed[256] = {}, unpacked[256] = {};
  constexpr LaneOrders() {
    for (int bits = 0; bits < 256; ++bits) {
      for (std::uint64_t lane = 0, count = 0; lane < 8; ++lane) {
        if (!(bits >> lane & 1)) continue;
        packed[bits] |= lane << 8 * count;
        unpacked[bits] |= count++ << 8 * lane;
      }
    }
  }
};
constexpr LaneOrders kLaneOrders;

EDGEFOLD_INLINE Floats reorder(Floats value, std::uint64_t order) {
  return _mm256_permutevar8x32_ps(
      value, _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(static_cast<long long>(order))));
}
#endif

// Both ways touch a whole vector of memory, whatever the count.
class Packer {
 public:
  EDGEFOLD_INLINE explicit Packer(Mask mask)
      : mask_(mask), bits_(static_cast<unsigned>(mask.mask())) {}
  EDGEFOLD_INLINE int count() const { return count_bits(bits_); }

  // The chosen lanes first, and then any.
  EDGEFOLD_INLINE Floats packed(Floats value) const {
#if defined(__AVX512F__)
    return _mm512_mask_compress_ps(value, mask_, value);
#elif defined(__AVX2__)
    return reorder(value, kLaneOrders.packed[bits_]);
#else
    float lanes[kLanes];
    (*this)(lanes, value);
    return load(lanes);
#endif
  }

  EDGEFOLD_INLINE void operator()(float* to, Floats value) const {
#ifdef __AVX2__
    store(to, packed(value));
#else
    float lanes[kLanes];
    store(lanes, value);
    store(to, value);
    for (int lane = 0; lane < kLanes; to += bits_ >> lane++ & 1) *to = lanes[lane];
#endif
  }
  EDGEFOLD_INLINE void operator()(std::int32_t* to, Ints value) const {
    store(to, as_ints(packed(as_floats(value))));
  }

  // Writes the chosen lanes' numbers, plus `first`.
  EDGEFOLD_INLINE void count_from(std::int32_t* to, Ints first) const {
#if defined(__AVX2__) && !defined(__AVX512F__)
    store(to, first + widen(reinterpret_cast<const std::uint8_t*>(kLaneOrders.packed + bits_)));
#else
    store(to, first + as_ints(packed(as_floats(to_ints(lane_numbers())))));
#endif
  }

  // The chosen lanes from memory, and the others from `rest`.
  EDGEFOLD_INLINE Floats unpack(const float* from, Floats rest) const {
#if defined(__AVX512F__)
    return _mm512_mask_expand_ps(rest, mask_, load(from));
#elif defined(__AVX2__)
    return select(mask_, reorder(load(from), kLaneOrders.unpacked[bits_]), rest);
#else
    float lanes[kLanes];
    for (int lane = 0; lane < kLanes; from += bits_ >> lane++ & 1) lanes[lane] = *from;
    return select(mask_, load(lanes), rest);
#endif
  }

 private:
  Mask mask_;
  unsigned bits_;
};

}  // namespace
}  // namespace edgefold
