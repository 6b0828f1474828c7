// Pixels of three bytes, one to a lane.
#pragma once

#include "simd/gathers.hpp"

namespace edgefold {
namespace {

// Each lane's three lowest bytes are the next three in memory. It reads no more than those.
EDGEFOLD_INLINE Ints load_triples(const std::uint8_t* from) {
#ifdef __AVX2__
  // The last quad starts four bytes early.
  const Ints bytes = as_ints(join_quads([&](int lane) EDGEFOLD_IN_PLACE {
    return load_quad(reinterpret_cast<const float*>(from + 3 * lane - 4 * (lane == kLanes - 4)));
  }));
  const Ints first =
      (to_ints(lane_numbers()) & 3) * 3 + select(first_lanes(kLanes - 4), Ints(0), Ints(4));
  const Ints order = first * 0x010101 + 0x020100;
#endif
#if defined(__AVX512F__)
  return _mm512_shuffle_epi8(bytes, order);
#elif defined(__AVX2__)
  return _mm256_shuffle_epi8(bytes, order);
#else
  std::int32_t lanes[kLanes];
  for (int lane = 0; lane < kLanes; ++lane, from += 3)
    lanes[lane] = from[0] | from[1] << 8 | from[2] << 16;
  return load(lanes);
#endif
}

}  // namespace
}  // namespace edgefold
