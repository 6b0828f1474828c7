// Patches, each on its own cell of the step manifold.
//
// Dot products run along a patch, in 16-bit integers. Their sums then turn a vector of patches
// sideways, and all the rest has a candidate in each lane.
#pragma once

#include "edges/candidates/block_places.simd.hpp"
#include "edges/tuning.hpp"
#include "simd/gathers.hpp"
#include "simd/shorts.hpp"

namespace edgefold {
namespace {

using namespace candidate;

constexpr int kFilters = 1 + StepCell::kComponents;
constexpr float kWeightUnit = 0x1p-15f;
constexpr float kFreedom = StepCell::kPixels - 1 - kFilters;

// Where a patch and its filters are, in columns that have no other use yet.
constexpr Column kCorner = kContrast;  // its index in the block's planes
constexpr Column kUpperFilters = kResidual, kLowerFilters = kTrust;  // bytes from the first cell
constexpr Column kOffset =
    kShiftStd;  // added to each pixel, or a faint edge on a bright base would cancel
constexpr Column kFactor = kCurvatureStd;  // of each channel

constexpr int kHalfVectors = StepCell::kPixels / 4 / kLanes, kPatchVectors = 2 * kHalfVectors;
struct Shorts {
  Ints vectors[kPatchVectors];
};

// Where a patch's short number `i` is, from its corner. See StepCell::Half.
EDGEFOLD_INLINE constexpr int place_of(int i) {
  return (i < 32 ? i / 8 : 11 - i / 8) * Block::kStride + i % 8;
}

// Calls visit(a, b, to) for the pairs of vectors that make each of a patch's vectors of shorts.
template <int kChannels, class Visit>
EDGEFOLD_INLINE void read_patch(const float* pixels, Columns at, Shorts& shorts, Visit visit) {
  const float* const corner = pixels + *at.ints(kCorner);
  const Floats offset = *at[kOffset];
  Floats factors[kChannels];
  for (int k = 0; k < kChannels; ++k) factors[k] = *at[kFactor + k];
  const auto part = [&](int first) EDGEFOLD_IN_PLACE {
    Floats sum = offset;
    for (int k = 0; k < kChannels; ++k) {
      const float* const plane = corner + k * Block::kPlane;
#ifdef __AVX512F__
      const Floats values =
          _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu_ps(plane + place_of(first))),
                             _mm256_loadu_ps(plane + place_of(first + 8)), 1);
#else
      const Floats values = load(plane + place_of(first));
#endif
      sum = fma(values, factors[k], sum);
    }
    return sum;
  };
  EDGEFOLD_UNROLL(8)
  for (int k = 0; k < kPatchVectors; ++k)
    visit(part(2 * k * kLanes), part((2 * k + 1) * kLanes), shorts.vectors[k]);
}

EDGEFOLD_INLINE Shorts read_patch(const std::uint16_t* corner) {
  Shorts patch;
  EDGEFOLD_UNROLL(8)
  for (int k = 0; k < kPatchVectors; ++k) {
    patch.vectors[k] = as_ints(join_quads([&](int lane) EDGEFOLD_IN_PLACE {
      return load_quad(reinterpret_cast<const float*>(corner + place_of(2 * (k * kLanes + lane))));
    }));
  }
  return patch;
}

class Filters {
 public:
  EDGEFOLD_INLINE Filters(const StepCell* cells, Columns at)
      : upper_(half(cells, *at.ints(kUpperFilters))),
        lower_(half(cells, *at.ints(kLowerFilters))) {}
  EDGEFOLD_INLINE Shorts operator[](int filter) const {
    Shorts shorts;
    for (int k = 0; k < kHalfVectors; ++k) {
      shorts.vectors[k] = upper_[filter * kHalfVectors + k];
      shorts.vectors[kHalfVectors + k] = lower_[filter * kHalfVectors + k];
    }
    return shorts;
  }

 private:
  EDGEFOLD_INLINE static const Ints* half(const StepCell* cells, int bytes) {
    return reinterpret_cast<const Ints*>(reinterpret_cast<const char*>(cells) + bytes);
  }

  const Ints *upper_, *lower_;
};

EDGEFOLD_INLINE Ints dot(const Shorts& a, const Shorts& b) {
  Ints sum = multiply_pairs(a.vectors[0], b.vectors[0]);
  EDGEFOLD_UNROLL(8)
  for (int k = 1; k < kPatchVectors; ++k) sum += multiply_pairs(a.vectors[k], b.vectors[k]);
  return sum;
}

EDGEFOLD_INLINE Ints sum_of(const Shorts& patch) {
  Ints sum = 0;
  EDGEFOLD_UNROLL(4)
  for (int k = 0; k < kPatchVectors; k += 2)
    sum += multiply_pairs(as_ints(as_words(patch.vectors[k]) + as_words(patch.vectors[k + 1])),
                          0x10001);
  return sum;
}

// Writes the dots, kLeftover and kInflation of a vector of candidates, in kUnit. Adding a whole
// number to a patch changes none of their bits. The patches count 2^kBits of that unit as 1.
template <int kBits, class PatchOf>
EDGEFOLD_INLINE void project_patches(const StepCell* cells, Columns at, PatchOf patch_of) {
  enum { kSum = kFilters, kSquares, kSums };
  // Two patches at a time, which even AVX2 has the registers for.
  Ints halves[kLanes / 2][kSums];
  EDGEFOLD_UNROLL(1)
  for (int pair = 0; pair < kLanes / 2; ++pair) {
    const Shorts two[] = {patch_of(2 * pair), patch_of(2 * pair + 1)};
    const Filters filters[] = {{cells, at.from(2 * pair)}, {cells, at.from(2 * pair + 1)}};

    EDGEFOLD_UNROLL(7)
    for (int k = kSums - 1; k >= 0; --k) {
      const auto of = [&](int i) EDGEFOLD_IN_PLACE {
        return as_floats(k == kSum ? sum_of(two[i])
                                   : dot(two[i], k == kSquares ? two[i] : filters[i][k]));
      };
      halves[pair][k] = added<Ints>(singles(of(0), of(1)));
    }
  }
  Ints sums[kSums][kQuads];
  EDGEFOLD_UNROLL(7)
  for (int k = 0; k < kSums; ++k) {
    EDGEFOLD_UNROLL(4)
    for (int quad = 0; quad < kQuads; ++quad)
      sums[k][quad] =
          added<Ints>(pairs(as_floats(halves[2 * quad][k]), as_floats(halves[2 * quad + 1][k])));
  }

  // The whole part of the mean comes off exactly.
  static_assert(StepCell::kPixels == 1 << 6);
  const Ints sum = sums_of_quads(sums[kSum]) << kBits, rest = sum & (StepCell::kPixels - 1);
  Floats leftover =
      to_floats((sums_of_quads(sums[kSquares]) << 2 * kBits) - (sum >> 6) * (sum + rest)) -
      to_floats(rest) * to_floats(rest) * (1.0f / StepCell::kPixels);
  EDGEFOLD_UNROLL(5)
  for (int k = 0; k < kFilters; ++k) {
    const Floats along = to_floats(sums_of_quads(sums[k])) * (kWeightUnit * (1 << kBits));
    leftover = fnma(along, along, leftover);
    store(at[kStrength + k], along);
  }
  store(at[kLeftover], leftover);
  store(at[kInflation], Floats(1));
}

// The bits of a patch's squares show NaN, and values so large that its sums may overflow.
EDGEFOLD_INLINE Ints with_squares(Ints bits, const Shorts& patch) {
  for (const Ints& values : patch.vectors) bits |= multiply_pairs(values, values);
  return bits;
}
EDGEFOLD_INLINE bool needs_care(Ints bits) { return share_a_bit(bits, -(1 << 26)); }

// These two return the lanes that they could not project.
template <int kChannels>
EDGEFOLD_APART unsigned project_floats(const float* pixels, const StepCell* cells, Columns at) {
  Shorts patches[kLanes];
  EDGEFOLD_UNROLL(4)
  for (int lane = 0; lane < kLanes; ++lane) {
    read_patch<kChannels>(pixels, at.from(lane), patches[lane],
                          [](Floats a, Floats b, Ints& to) { to = to_shorts(a, b); });
  }
  Ints bits = 0;
  project_patches<0>(cells, at, [&](int lane) EDGEFOLD_IN_PLACE {
    bits = with_squares(bits, patches[lane]);
    return patches[lane];
  });

  unsigned failed = 0;
  if (needs_care(bits)) {
    for (int lane = 0; lane < kLanes; ++lane)
      failed |= needs_care(with_squares(0, patches[lane])) << lane;
  }
  return failed;
}

EDGEFOLD_APART unsigned project_integers(const Block& block, const StepCell* cells, Columns at) {
  project_patches<tuning::kExactUnitBits>(
      cells, at, [&, values = block.integers.values](int lane) EDGEFOLD_IN_PLACE {
        return read_patch(values + at.ints(kCorner)[lane]);
      });
  if (!block.integers.at_border) return 0;
  const auto [row, column] = row_and_column(load(at.ints(kCorner)));
  return static_cast<unsigned>(is_beyond(block.integers, row, column, StepCell::kSide).mask());
}

}  // namespace
}  // namespace edgefold
