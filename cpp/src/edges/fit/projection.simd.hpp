// The fast projection: a vector of patches, each on its own cell.
//
// A row of a patch is a quad of 16-bit pairs, so one multiplication meets it with a filter in each
// quad. Adding up then turns the patches sideways, and all the rest has one in each lane.
#pragma once

#include "edges/fit/holes.simd.hpp"
#include "simd/inverses.hpp"

namespace edgefold {
namespace {

template <int kFilters>
struct Projection {
  // In `unit`, which may differ by a power of two between pixel types without changing any digit.
  Floats dots[kFilters], energy;  // the second is less the mean
  Floats unit;
  Completeness completeness;

  // Of the projection on the cell's lone steps.
  EDGEFOLD_INLINE Floats step_energy() const {
    Floats sum = dots[0] * dots[0];
    for (int k = 1; k < kStepFilters; ++k) sum = fma(dots[k], dots[k], sum);
    return sum;
  }

  // Of what those leave, for each pixel, in normalised stored values.
  EDGEFOLD_INLINE Floats variance() const {
    return rough_ratio(at_least(energy - step_energy(), 0) * unit * unit,
                       at_least(completeness.pixels - Floats(kUnknowns), 1));
  }
};

// The patches begin at `corners` among `pixels`, and their rows are kStride apart.
template <int kStride, int kFilters>
EDGEFOLD_APART void take_dots(const std::uint16_t* pixels, const Indices& corners,
                              const void* cells, const Indices& upper, const Indices& lower,
                              Projection<kFilters>& to) {
  using Filters = CellFilters<kFilters>;
  // The slot after the mean is for the patch's own squares.
  constexpr int kSquares = Filters::kMean + 1, kVectors = kSquares / kQuads + 1;
  const auto sums_of = [&](int lane, Ints* sums) EDGEFOLD_IN_PLACE {
    const std::uint16_t* const corner = pixels + corners.of[lane];
    const char* const first = static_cast<const char*>(cells);
    const Ints* const halves[] = {reinterpret_cast<const Ints*>(first + upper.of[lane]),
                                  reinterpret_cast<const Ints*>(first + lower.of[lane])};
    Ints squares = 0;
    EDGEFOLD_UNROLL(8)
    for (int y = 0; y < kWindowSide; ++y) {
      const Ints row = as_ints(repeat_quad(reinterpret_cast<const float*>(corner + y * kStride)));
      const Ints* const weights =
          halves[y / 4] + (y < 4 ? y : kWindowSide - 1 - y) * (Filters::kSlots / kQuads);
      squares = y ? add_products_of_pairs(squares, row, row) : multiply_pairs(row, row);
      EDGEFOLD_UNROLL(12)
      for (int k = 0; k * kQuads < kSquares; ++k)
        sums[k] =
            y ? add_products_of_pairs(sums[k], row, weights[k]) : multiply_pairs(row, weights[k]);
    }
    constexpr int kFirstLane = kSquares % kQuads * 4;
    sums[kVectors - 1] =
        kFirstLane ? select(first_lanes(kFirstLane), sums[kVectors - 1], squares) : squares;
  };

  // Two patches at a time, which even AVX2 has the registers for.
  Floats halves[kLanes / 2][kVectors];
  EDGEFOLD_UNROLL(1)
  for (int pair = 0; pair < kLanes / 2; ++pair) {
    Ints first[kVectors], second[kVectors];
    sums_of(2 * pair, first), sums_of(2 * pair + 1, second);
    EDGEFOLD_UNROLL(12)
    for (int k = 0; k < kVectors; ++k)
      halves[pair][k] = as_floats(added<Ints>(singles(as_floats(first[k]), as_floats(second[k]))));
  }
  Floats totals[kVectors * kQuads];
  EDGEFOLD_UNROLL(12)
  for (int k = 0; k < kVectors; ++k) {
    EDGEFOLD_UNROLL(4)
    for (int quad = 0; quad < kQuads; ++quad)
      totals[k * kQuads + quad] =
          as_floats(added<Ints>(pairs(halves[2 * quad][k], halves[2 * quad + 1][k])));
    transpose_quads(totals + k * kQuads, 1);
  }
  EDGEFOLD_UNROLL(12)
  for (int k = 0; k < kFilters; ++k) to.dots[k] = to_floats(as_ints(totals[k])) * kWeightUnit;

  // All but a fraction of the mean comes off exactly, so a patch's offset changes no digit.
  static_assert(kWindowPixels == 1 << 6 && Filters::kMeanWeight == 1 << 12);
  const Ints sum = as_ints(totals[Filters::kMean]) >> 12, rest = sum & 63, square = rest * rest;
  to.energy = to_floats(as_ints(totals[kSquares]) - (sum >> 6) * (sum + rest) - (square >> 6)) -
              to_floats(square & 63) * (1.0f / 64);
}

// Only the first `left` lanes are of use. See fill_holes for `prior`.
template <int kFilters, int kChannels>
EDGEFOLD_INLINE void project(const Block& block, const void* cells, float prior,
                             Windows<kChannels>& windows, int left, Projection<kFilters>& to) {
  const IntegerPlane& plane = block.integers;
  const bool in_place = kChannels == 1 && plane.values;
  Patch patches[kLanes];
  unsigned awkward = in_place ? lanes_at_border(plane, windows.corner)
                              : read_float_patches(block, windows, patches);
  if (left < kLanes) awkward &= (1u << left) - 1;
  if (in_place) windows.unit = plane.step;

  to.completeness = {};
  if (in_place && !awkward) {
    take_dots<Block::kStride>(plane.values, windows.corner, cells, windows.upper, windows.lower,
                              to);
  } else {
    if (in_place) copy_integer_patches(plane, windows.corner, patches);
    if (awkward)
      to.completeness =
          mend(block, cells, CellFilters<kFilters>::kSlots, prior, awkward, windows, patches);
    take_dots<kWindowSide>(reinterpret_cast<const std::uint16_t*>(patches),
                           Indices(to_ints(lane_numbers()) * kWindowPixels), cells, windows.upper,
                           windows.lower, to);
  }
  to.unit = windows.unit;
}

}  // namespace
}  // namespace edgefold
