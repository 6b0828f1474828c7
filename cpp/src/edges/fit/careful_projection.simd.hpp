// Patches with missing pixels, or with values too large for their unit. With pixels missing the
// filters are no longer orthonormal, so this solves for their weights.
#pragma once

#include "edges/fit/projection.simd.hpp"

namespace edgefold {
namespace {

// The row and column of each of a patch's shorts.
struct Window {
  std::uint16_t rows[StepCell::kPixels] = {}, columns[StepCell::kPixels] = {};
  constexpr Window() {
    for (int i = 0; i < StepCell::kPixels; ++i)
      rows[i] = place_of(i) / Block::kStride, columns[i] = place_of(i) % Block::kStride;
  }
};
constexpr Window kWindow;

class CarefulProjection {
 public:
  template <int kChannels>
  void add_floats(const float* pixels, const StepCell* cells, Columns at) {
    Shorts patch, present;
    read_patch<kChannels>(pixels, at, present, [&](Floats a, Floats b, Ints& to) {
      to = to_shorts(choose(a == a, -1, 0), choose(b == b, -1, 0));
      patch.vectors[&to - present.vectors] = to_shorts(a, b) & to;
    });
    float unit = 1;
    if (needs_care(with_squares(0, patch))) {
      constexpr float kLargest = 4000;  // so that the squares add up to less than 2^30
      Floats largest = 0;
      read_patch<kChannels>(pixels, at, patch, [&](Floats a, Floats b, Ints&) {
        largest = at_least(abs(a), at_least(abs(b), largest));
      });
      unit = reduce_max(largest) * (1 / kLargest);
      read_patch<kChannels>(pixels, at, patch, [factor = 1 / unit](Floats a, Floats b, Ints& to) {
        to = to_shorts(a * factor, b * factor);
      });
    }
    add(patch, present, unit, cells, at);
  }

  // The patch gets the offset that its floats would have had, so that the solution rounds alike.
  void add_integers(const IntegerPlane& plane, const StepCell* cells, Columns at) {
    const int corner = *at.ints(kCorner);
    const int top = (corner + Block::kPixelHalo * (Block::kStride + 1)) / Block::kStride -
                    Block::kPixelHalo,
              left = corner - top * Block::kStride;
    Shorts patch = read_patch(plane.values + corner), present;
    const Words offset = static_cast<std::uint16_t>(static_cast<int>(*at[kOffset]) -
                                                    (plane.zero << tuning::kExactUnitBits));
    const auto within = [](const std::uint16_t* places, int first, int end) {
      return load(places) - Words(static_cast<std::uint16_t>(first)) <
             Words(static_cast<std::uint16_t>(end - first));
    };
    for (int k = 0; k < kPatchVectors; ++k) {
      patch.vectors[k] = as_ints((as_words(patch.vectors[k]) << tuning::kExactUnitBits) + offset);
      present.vectors[k] = as_ints(select(
          within(kWindow.rows + 2 * k * kLanes, plane.top - top, plane.bottom - top) &
              within(kWindow.columns + 2 * k * kLanes, plane.left - left, plane.right - left),
          Words(0xffff), Words(0)));
    }
    add(patch, present, 1, cells, at);
  }

  EDGEFOLD_INLINE void add(const Shorts& patch, const Shorts& present, float unit,
                           const StepCell* cells, Columns at) {
    Shorts basis[kUnknowns + 1];
    for (Ints& vector : basis[0].vectors) vector = kMeanWeight * 0x10001;
    for (int k = 0; k < kFilters; ++k) basis[1 + k] = Filters(cells, at)[k];
    basis[kUnknowns] = patch;
    for (Shorts& row : basis) {
      for (int k = 0; k < kPatchVectors; ++k) row.vectors[k] &= present.vectors[k];
    }

    Ints products[kProducts];
    for (int k = entry(kUnknowns, kUnknowns); k < kProducts; ++k) products[k] = 0;
    EDGEFOLD_UNROLL(7)
    for (int i = 0; i <= kUnknowns; ++i) {
      EDGEFOLD_UNROLL(7)
      for (int j = i; j <= kUnknowns; ++j) products[entry(i, j)] = dot(basis[i], basis[j]);
    }
    EDGEFOLD_UNROLL(8)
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
    EDGEFOLD_UNROLL(6)
    for (int i = 0; i < n; ++i) {
      // What the pixels cannot see stays at the cell's centre.
      const Floats pivot = gram[entry(i, i)] + kOne * (i > 1 ? 1e-4f : 1e-8f);
      if (i > 0) least_pivot = min(pivot, least_pivot);
      inverse[i] = 1.0f / pivot;
      EDGEFOLD_UNROLL(6)
      for (int j = i + 1; j <= n; ++j) {
        EDGEFOLD_UNROLL(6)
        for (int k = j; k <= n; ++k)
          gram[entry(j, k)] -= gram[entry(i, j)] * inverse[i] * gram[entry(i, k)];
      }
    }
    const Mask enough = present >= 20.0f;
    const Floats unit = load(units_);
    float results[kInflation + 1 - kStrength][kLanes];
    EDGEFOLD_UNROLL(6)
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
