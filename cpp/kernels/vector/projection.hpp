// Patches, each on its own cell of the step manifold.
//
// Dot products run along a patch, in 16-bit integers. Their sums then turn a vector of patches
// sideways, and all the rest has a candidate in each lane.
#pragma once

#include "kernels/edge_kernels.hpp"
#include "kernels/vector/shorts.hpp"
#include "kernels/vector/sideways.hpp"

namespace edgefold {
namespace {

using namespace candidate;

constexpr int kFilters = 1 + StepCell::kComponents;
constexpr float kWeightUnit = 0x1p-15f;
constexpr float kFreedom = StepCell::kPixels - 1 - kFilters;

// Where a patch and its filters are, in columns that the charts fill later.
constexpr Column kCorner = kContrast;        // its index in the block's planes
constexpr Column kFilterOffset = kResidual;  // in bytes, from the first cell
constexpr Column kUpsideDown = kTrust;       // 0, or the bytes in half a patch of shorts
constexpr Column kOffset =
    kShiftStd;  // added to each pixel, or a faint edge on a bright base would cancel
constexpr Column kFactor = kCurvatureStd;  // of each channel

constexpr int kPatchVectors = StepCell::kPixels / 2 / kLanes;
struct Shorts {
  Ints vectors[kPatchVectors];
};

// Calls visit(a, b, to) for the pairs of vectors that make each of a patch's vectors of shorts. See
// StepCell::place_of.
template <int kChannels, class Visit>
EDGEFOLD_INLINE void read_patch(const float* pixels, Columns at, Shorts& shorts, Visit visit) {
  const float* const corner = pixels + *at.ints(kCorner);
  const Floats offset = *at[kOffset];
  Floats factors[kChannels];
  for (int k = 0; k < kChannels; ++k) factors[k] = *at[kFactor + k];
  const std::size_t upside_down = static_cast<std::uint32_t>(*at.ints(kUpsideDown));
#pragma GCC unroll 2
  for (int half = 0; half < 2; ++half) {
    const auto part = [&](int first) EDGEFOLD_IN_PLACE {
      const int down = half ? -Block::kStride : Block::kStride;
      Floats sum = offset;
      for (int k = 0; k < kChannels; ++k) {
        const float* const row =
            corner + k * Block::kPlane + half * 7 * Block::kStride + first / 8 * down + first % 8;
#ifdef __AVX512F__
        const Floats values = _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu_ps(row)),
                                                 _mm256_loadu_ps(row + down), 1);
#else
        const Floats values = load(row);
#endif
        sum = fma(values, factors[k], sum);
      }
      return sum;
    };
    Ints* const to = reinterpret_cast<Ints*>(reinterpret_cast<char*>(&shorts) +
                                             (upside_down ^ half * sizeof(Shorts) / 2));
#pragma GCC unroll 4
    for (int first = 0; first < 16; first += kLanes)
      visit(part(first), part(first + 16), to[first / kLanes]);
  }
}

EDGEFOLD_INLINE const Shorts* filters_of(const StepCell* cells, Columns at) {
  return reinterpret_cast<const Shorts*>(reinterpret_cast<const char*>(cells) +
                                         *at.ints(kFilterOffset));
}

EDGEFOLD_INLINE Ints dot(const Shorts& a, const Shorts& b) {
  Ints sum = multiply_pairs(a.vectors[0], b.vectors[0]);
#pragma GCC unroll 8
  for (int k = 1; k < kPatchVectors; ++k) sum += multiply_pairs(a.vectors[k], b.vectors[k]);
  return sum;
}

EDGEFOLD_INLINE Shorts constant_shorts(std::int32_t value) {
  Shorts shorts;
  for (Ints& vector : shorts.vectors) vector = value * 0x10001;
  return shorts;
}

// The bits of a patch's squares show NaN, and values so large that its sums may overflow.
EDGEFOLD_INLINE Ints with_squares(Ints bits, const Shorts& patch) {
  for (const Ints& values : patch.vectors) bits |= multiply_pairs(values, values);
  return bits;
}
EDGEFOLD_INLINE bool needs_care(Ints bits) { return share_a_bit(bits, -(1 << 26)); }

// Writes the dots, kLeftover and kInflation of a vector of candidates, in kUnit. Returns the lanes
// for which it could not.
template <int kChannels>
EDGEFOLD_APART unsigned project_vector(const float* pixels, const StepCell* cells, Columns at) {
  Shorts patches[kLanes];
#pragma GCC unroll 4
  for (int lane = 0; lane < kLanes; ++lane) {
    read_patch<kChannels>(pixels, at.from(lane), patches[lane],
                          [](Floats a, Floats b, Ints& to) { to = to_shorts(a, b); });
  }

  enum { kSum = kFilters, kSquares, kSums };
  Ints sums[kSums][kQuads], bits = 0;
#pragma GCC unroll 1
  for (int quad = 0; quad < kQuads; ++quad) {
    const Shorts* const four = patches + 4 * quad;
    const Shorts* filters[4];
    for (int i = 0; i < 4; ++i)
      filters[i] = filters_of(cells, at.from(4 * quad + i)), bits = with_squares(bits, four[i]);
    Ints own[kSums];
#pragma GCC unroll 7
    for (int k = kSums - 1; k >= 0; --k) {
      const auto of = [&](int i) EDGEFOLD_IN_PLACE {
        return dot(four[i], k == kSquares ? four[i]
                            : k == kSum   ? constant_shorts(1)
                                          : filters[i][k]);
      };
      own[k] = sums_within_quads(of(0), of(1), of(2), of(3));
    }
    for (int k = 0; k < kSums; ++k) sums[k][quad] = own[k];
  }

  const auto total = [&](int k) EDGEFOLD_IN_PLACE { return to_floats(sums_of_quads(sums[k])); };
  const Floats sum = total(kSum);
  Floats leftover = total(kSquares) - sum * sum * (1.0f / StepCell::kPixels);
#pragma GCC unroll 5
  for (int k = 0; k < kFilters; ++k) {
    const Floats along = total(k) * kWeightUnit;
    leftover -= along * along;
    store(at[kStrength + k], along);
  }
  store(at[kLeftover], leftover);
  store(at[kInflation], Floats(1));

  unsigned failed = 0;
  if (needs_care(bits)) {
    for (int lane = 0; lane < kLanes; ++lane)
      failed |= needs_care(with_squares(0, patches[lane])) << lane;
  }
  return failed;
}

// Takes the patches that failed there. With pixels missing the filters are no longer orthonormal,
// so this solves for their weights.
class CarefulProjection {
 public:
  template <int kChannels>
  void add(const float* pixels, const StepCell* cells, Columns at) {
    constexpr float kLargest = 4000;  // so that the squares add up to less than 2^30
    Shorts basis[kUnknowns + 1], present;
    Floats largest = 1e-20f;
    read_patch<kChannels>(pixels, at, present, [&](Floats a, Floats b, Ints& to) {
      largest = at_least(abs(a), at_least(abs(b), largest));
      to = to_shorts(choose(a == a, -1, 0), choose(b == b, -1, 0));
    });
    const float unit = reduce_max(largest) * (1 / kLargest);
    read_patch<kChannels>(pixels, at, basis[kUnknowns],
                          [factor = 1 / unit](Floats a, Floats b, Ints& to) {
                            to = to_shorts(a * factor, b * factor);
                          });
    basis[0] = constant_shorts(kMeanWeight);
    for (int k = 0; k < kFilters; ++k) basis[1 + k] = filters_of(cells, at)[k];
    for (Shorts& row : basis) {
      for (int k = 0; k < kPatchVectors; ++k) row.vectors[k] &= present.vectors[k];
    }

    Ints products[kProducts];
    for (int k = entry(kUnknowns, kUnknowns); k < kProducts; ++k) products[k] = 0;
#pragma GCC unroll 7
    for (int i = 0; i <= kUnknowns; ++i) {
#pragma GCC unroll 7
      for (int j = i; j <= kUnknowns; ++j) products[entry(i, j)] = dot(basis[i], basis[j]);
    }
#pragma GCC unroll 8
    for (int k = 0; k < kProducts; k += kLanes)
      grams_[k + count_] = to_floats(row_sums(products + k));
    units_[count_] = unit / kWeightUnit, places_[count_] = at;
    if (++count_ == kLanes) flush();
  }

  EDGEFOLD_APART void flush() {
    if (count_ == 0) return;
    constexpr int n = kUnknowns;
    Floats* const gram = grams_;
    for (int k = 0; k < kProducts; k += kLanes) {
      for (int lane = count_; lane < kLanes; ++lane) gram[k + lane] = gram[k], units_[lane] = 1;
      transpose(gram + k);
    }
    constexpr float kOne = 1 / (kWeightUnit * kWeightUnit);
    const Floats present = gram[0] * (1.0f / (kMeanWeight * kMeanWeight));
    Floats inverse[n], weights[n], least_pivot = kOne;
#pragma GCC unroll 6
    for (int i = 0; i < n; ++i) {
      // What the pixels cannot see stays at the cell's centre.
      const Floats pivot = gram[entry(i, i)] + kOne * (i > 1 ? 1e-4f : 1e-8f);
      if (i > 0) least_pivot = min(pivot, least_pivot);
      inverse[i] = 1.0f / pivot;
#pragma GCC unroll 6
      for (int j = i + 1; j <= n; ++j) {
#pragma GCC unroll 6
        for (int k = j; k <= n; ++k)
          gram[entry(j, k)] -= gram[entry(i, j)] * inverse[i] * gram[entry(i, k)];
      }
    }
    const Mask enough = present >= 20.0f;
    const Floats unit = load(units_);
    float results[kInflation + 1 - kStrength][kLanes];
#pragma GCC unroll 6
    for (int i = n - 1; i > 0; --i) {
      weights[i] = gram[entry(i, n)];
      for (int j = i + 1; j < n; ++j) weights[i] -= gram[entry(i, j)] * weights[j];
      weights[i] *= inverse[i];
      store(results[i - 1], select(enough, weights[i] * unit, Floats(0)));
    }
    store(results[kLeftover - kStrength],
          select(enough,
                 gram[entry(n, n)] * (1 / kOne) * unit * unit * kFreedom / (present - Floats(n)),
                 Floats(0)));
    store(results[kInflation - kStrength],
          select(present == Floats(StepCell::kPixels), Floats(1),
                 1.001f / sqrt(at_least(least_pivot * (1 / kOne), 2.5e-3f))));
    for (int lane = 0; lane < count_; ++lane) {
      for (int k = kStrength; k <= kInflation; ++k)
        *places_[lane][k] = results[k - kStrength][lane];
    }
    count_ = 0;
  }

 private:
  static constexpr int kUnknowns = 1 + kFilters;  // the mean comes first
  static constexpr int kMeanWeight = 1 << 12;     // which gives it the filters' norm

  // The upper triangle of the Gram matrix, row after row. The last column is the patch's.
  static constexpr int kProducts = 32;
  static constexpr int entry(int i, int j) { return i * (2 * kUnknowns + 1 - i) / 2 + j; }

  Floats grams_[kProducts];
  float units_[kLanes];
  Columns places_[kLanes];
  int count_ = 0;
};

}  // namespace
}  // namespace edgefold
