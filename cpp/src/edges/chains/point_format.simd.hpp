// A vector of Points, to and from their format in memory.
#pragma once

#include "edges/chains/chain_kernels.hpp"
#include "simd/gathers.hpp"
#include "simd/packer.hpp"

namespace edgefold {
namespace {

constexpr int kPointWords = sizeof(Point) / sizeof(float);
constexpr float kPerPixel = 1 << Point::kFractionBits;

// Magnitudes have 5 bits of exponent and 11 of mantissa, from 2^-20 up.
constexpr std::int32_t kLeastMagnitude = (127 - 20) << 23;
EDGEFOLD_INLINE Ints to_magnitude(Floats value) {
  return (as_ints(clamp(value, 0x1p-20f, 0x1p11f)) - (kLeastMagnitude - 0x800)) >> 12;
}
EDGEFOLD_INLINE Floats low_magnitude(Ints word) {
  return as_floats(((word & 0xffff) << 12) + kLeastMagnitude);
}
EDGEFOLD_INLINE Floats high_magnitude(Ints word) {
  return as_floats((word >> 4 & 0xffff000) + kLeastMagnitude);
}

// Signed values are whole numbers of these.
constexpr float kCurvatureUnit = 0x1p-15f, kSlopeUnit = 0x1p-9f;
EDGEFOLD_INLINE Ints to_units(Floats value, float unit) {
  return xsimd::nearbyint_as_int(clamp(value * (1 / unit), -32766, 32766));
}

// The first half of a Point, which is all that its neighbours read.
struct Places {
  Ints x, y;
  Floats direction, width;

  EDGEFOLD_INLINE static Places read(const Point* points, const Indices& at) {
    Floats words[4];
    gather_four(reinterpret_cast<const float*>(points), at.of, words);
    return {as_ints(words[0]), as_ints(words[1]), words[2], words[3]};
  }
};

struct Points {
  Places places;
  Floats contrast, position_std, misfit, curvature, curvature_std, direction_slope, shift_slope;
  Ints steep;  // 0 or 1

  EDGEFOLD_INLINE void read(const Point* points, const Indices& at) {
    Floats words[8];
    gather_four<2>(reinterpret_cast<const float*>(points), at.of, words);
    const Ints doubts = as_ints(words[5]), bend = as_ints(words[6]), slopes = as_ints(words[7]);
    places.x = as_ints(words[0]), places.y = as_ints(words[1]);
    places.direction = words[2], places.width = words[3], contrast = words[4];
    position_std = low_magnitude(doubts), misfit = high_magnitude(doubts);
    curvature = to_floats(bend << 16) * (kCurvatureUnit / 65536);
    curvature_std = high_magnitude(bend);
    direction_slope = to_floats((slopes & ~1) << 16) * (kSlopeUnit / 65536);
    shift_slope = to_floats(slopes >> 16) * kSlopeUnit;
    steep = slopes & 1;
  }

  // Writes a whole vector, with the chosen lanes first.
  EDGEFOLD_INLINE void write(const Packer& pack, Point* to) const {
    const Ints doubts = to_magnitude(position_std) | to_magnitude(misfit) << 16,
               bend = (to_units(curvature, kCurvatureUnit) & 0xffff) | to_magnitude(curvature_std)
                                                                           << 16,
               slopes = (to_units(direction_slope, kSlopeUnit) & 0xfffe) | steep |
                        to_units(shift_slope, kSlopeUnit) << 16;
    Floats words[] = {
        as_floats(places.x), as_floats(places.y), places.direction, places.width, contrast,
        as_floats(doubts),   as_floats(bend),     as_floats(slopes)};
    for (Floats& word : words) word = pack.packed(word);
    transpose_within_quads(words);
    transpose_within_quads(words + 4);
    Floats halves[] = {words[0], words[4], words[1], words[5],
                       words[2], words[6], words[3], words[7]};
    EDGEFOLD_UNROLL(8)
    for (int group = 0; group < kPointWords / kQuads; ++group) {
      transpose_quads(halves + group * kQuads, 1);
      EDGEFOLD_UNROLL(4)
      for (int quad = 0; quad < kQuads; ++quad)
        store(reinterpret_cast<float*>(to + 4 * quad) + group * kLanes,
              halves[group * kQuads + quad]);
    }
  }
};

// Where these entries of a path have their points, in words.
EDGEFOLD_INLINE Indices offsets_of(Ints entries) {
  static_assert(kPointWords == 8);
  return Indices(entries << 3);  // which drops the flags
}

// Points have left the caches by now, and a path takes them out of order.
EDGEFOLD_INLINE void prefetch_points(const Point* points, const std::int32_t* entries) {
  const Indices at = offsets_of(load(entries));
  EDGEFOLD_UNROLL(16)
  for (const std::int32_t offset : at.of) prefetch(&points->x + offset);
}

}  // namespace
}  // namespace edgefold
