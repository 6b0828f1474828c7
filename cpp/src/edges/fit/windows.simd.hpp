// The window around each of a vector of edges, and its pixels as 16-bit integers.
#pragma once

#include "edges/candidates/block_places.simd.hpp"
#include "edges/fit/tables.hpp"
#include "edges/tuning.hpp"
#include "simd/gathers.hpp"
#include "simd/shorts.hpp"

namespace edgefold {
namespace {

// How an edge maps to the octant that the cells cover. There its normal leans from +u toward +v,
// and its scan line passes half a pixel before the window's centre.
struct Folding {
  Mask steep, mirrored;   // the second if the filters are turned upside down
  Floats flip_u, flip_v;  // -1 where that axis is mirrored
  Floats centre;          // the window's, along the folded u from the peak's pixel
  Floats offset;          // along that too, from the window's centre to the edge

  Folding() = default;
  EDGEFOLD_INLINE Folding(Mask is_steep, Floats shift, Floats tangent)
      : steep(is_steep),
        mirrored(tangent < 0.0f),
        flip_u(choose(mirrored & steep, -1, 1)),
        flip_v(choose(mirrored & ~steep, -1, 1)) {
    const Floats crossing = flip_u * shift - 0.5f * abs(tangent);
    centre = floor(clamp(crossing, -tuning::kLargestShift, tuning::kLargestShift)) + 0.5f;
    offset = crossing - centre;
  }
};

// All that reading and projecting a vector of patches needs, in memory, for one lane at a time.
template <int kChannels>
struct Windows {
  Indices pixel, corner;             // in the block's planes
  Indices upper, lower;              // bytes from the first cell to the filters of each half
  float factors[kChannels][kLanes];  // from the planes to `unit`
  Floats unit;                       // a power of two, so that whole levels are exact in it

  // `cell` is in bytes from the first. An edge of that `contrast` spans 2^kBits units or more.
  template <int kFilters, int kBits>
  EDGEFOLD_INLINE void place(const Folding& folding, Ints pixels, Ints cell, Floats contrast,
                             const Floats* mix) {
    constexpr float kStride = Block::kStride;
    const Floats u = folding.flip_u * folding.centre, v = 0.5f * folding.flip_v;
    const Floats middle = select(folding.steep, u * kStride + v, u + v * kStride);
    pixel = Indices(pixels);
    corner = Indices(pixels + to_ints(middle - 3.5f * (kStride + 1)));
    constexpr int kHalf = sizeof(typename CellFilters<kFilters>::Half);
    cell += select(folding.steep, Ints(2 * kHalf), Ints(0));
    upper = Indices(select(folding.mirrored, cell + kHalf, cell));
    lower = Indices(select(folding.mirrored, cell, cell + kHalf));
    unit = power_of_two_below(contrast * (1.0f / (1 << kBits)));
    for (int k = 0; k < kChannels; ++k) store(factors[k], mix[k] * inverse_of_power(unit));
  }
};

constexpr int kPatchVectors = kWindowPixels / 2 / kLanes;

// A window's pixels, row-major and less the peak's own. They stay below this, so that their squares
// add up.
struct Patch {
  static constexpr int kLargest = 1 << 12;
  Ints vectors[kPatchVectors];
};

// Where a patch's pixel `i` is, from its corner.
EDGEFOLD_INLINE constexpr int place_of(int i) {
  return i / kWindowSide * Block::kStride + i % kWindowSide;
}

// Calls visit(k, a, b) with the two vectors of floats that make each of a patch's own.
template <int kChannels, class Visit>
EDGEFOLD_INLINE void read_floats(const float* pixels, const Windows<kChannels>& windows, int lane,
                                 Visit visit) {
  Floats factors[kChannels], offset = 0;
  for (int k = 0; k < kChannels; ++k) {
    factors[k] = windows.factors[k][lane];
    offset = fnma(factors[k], Floats(pixels[k * Block::kPlane + windows.pixel.of[lane]]), offset);
  }
  const auto part = [&](int first) EDGEFOLD_IN_PLACE {
    Floats sum = offset;
    for (int k = 0; k < kChannels; ++k) {
      const float* const plane = pixels + k * Block::kPlane + windows.corner.of[lane];
      sum = fma(load_eights(plane + place_of(first), plane + place_of(first + 8)), factors[k], sum);
    }
    return sum;
  };
  EDGEFOLD_UNROLL(8)
  for (int k = 0; k < kPatchVectors; ++k)
    visit(k, part(2 * k * kLanes), part((2 * k + 1) * kLanes));
}

// Returns the lanes that have missing pixels, or values too large for their unit.
template <int kChannels>
EDGEFOLD_INLINE unsigned read_float_patches(const Block& block, const Windows<kChannels>& windows,
                                            Patch* patches) {
  constexpr int kTooLarge = (0x10000 - Patch::kLargest) * 0x10001u;
  Ints all_bits = 0;
  EDGEFOLD_UNROLL(2)
  for (int lane = 0; lane < kLanes; ++lane) {
    read_floats(block.pixels, windows, lane, [&](int k, Floats a, Floats b) EDGEFOLD_IN_PLACE {
      all_bits |= abs_of_shorts(patches[lane].vectors[k] = to_shorts(a, b));
    });
  }
  unsigned awkward = 0;
  for (int lane = 0; lane < kLanes && share_a_bit(all_bits, kTooLarge); ++lane) {
    for (const Ints& vector : patches[lane].vectors)
      awkward |= share_a_bit(abs_of_shorts(vector), kTooLarge) << lane;
  }
  return awkward;
}

EDGEFOLD_INLINE void copy_integer_patches(const IntegerPlane& plane, const Indices& corners,
                                          Patch* patches) {
  for (int lane = 0; lane < kLanes; ++lane) {
    const std::uint16_t* const corner = plane.values + corners.of[lane];
    EDGEFOLD_UNROLL(8)
    for (int k = 0; k < kPatchVectors; ++k) {
      patches[lane].vectors[k] = as_ints(join_quads([&](int first) EDGEFOLD_IN_PLACE {
        return load_quad(
            reinterpret_cast<const float*>(corner + place_of(2 * (k * kLanes + first))));
      }));
    }
  }
}

EDGEFOLD_INLINE unsigned lanes_at_border(const IntegerPlane& plane, const Indices& corners) {
  if (!plane.at_border) return 0;
  const auto [row, column] = row_and_column(load(corners.of));
  return static_cast<unsigned>(is_beyond(plane, row, column, kWindowSide).mask());
}

}  // namespace
}  // namespace edgefold
