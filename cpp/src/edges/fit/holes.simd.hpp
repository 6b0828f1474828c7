// Patches with missing pixels, or with values too large for their unit.
//
// Holes are filled with the lone step of the patch's cell that best fits the rest. Projecting the
// filled patch then gives that least-squares fit.
#pragma once

#include "edges/fit/windows.simd.hpp"

namespace edgefold {
namespace {

constexpr float kWeightUnit = 0x1p-15f;
constexpr int kUnknowns = 1 + kStepFilters;  // the mean comes first
constexpr int kFloatVectors = kWindowPixels / kLanes;

struct FloatPatch {
  Floats vectors[kFloatVectors];  // NaN is missing

  template <int kChannels>
  EDGEFOLD_INLINE FloatPatch(const Block& block, const Windows<kChannels>& windows, int lane) {
    const IntegerPlane& plane = block.integers;
    if (!plane.values) {
      read_floats(block.pixels, windows, lane,
                  [&](int k, Floats a, Floats b) { vectors[2 * k] = a, vectors[2 * k + 1] = b; });
      return;
    }
    const int corner = windows.corner.of[lane], own = plane.values[windows.pixel.of[lane]];
    int places[kWindowPixels];
    float values[kWindowPixels];
    EDGEFOLD_UNROLL(8)
    for (int i = 0; i < kWindowPixels; i += kWindowSide) {
      for (int x = 0; x < kWindowSide; ++x) {
        places[i + x] = corner + place_of(i) + x;
        values[i + x] = static_cast<float>(plane.values[corner + place_of(i) + x] - own);
      }
    }
    for (int k = 0; k < kFloatVectors; ++k) {
      const auto [row, column] = row_and_column(load(places + k * kLanes));
      vectors[k] = select(is_beyond(plane, row, column, 1), Floats(NAN), load(values + k * kLanes));
    }
  }
};

// Returns the factor by which the holes inflate the noise of the cell's least sure coordinate.
// `prior` holds those that the pixels hardly see near the cell's centre.
EDGEFOLD_APART float fill_holes(FloatPatch& patch, const std::int16_t* upper,
                                const std::int16_t* lower, int slots, float prior) {
  constexpr int n = kUnknowns;
  const auto row_of = [&](int y) EDGEFOLD_IN_PLACE {
    return 2 * y < kWindowSide ? upper + y * slots * kWindowSide
                               : lower + (kWindowSide - 1 - y) * slots * kWindowSide;
  };
  Floats basis[n][kFloatVectors];
  for (Floats& weights : basis[0]) weights = 1.0f / kWindowSide;
  for (int k = 0; k < kStepFilters; ++k) {
    EDGEFOLD_UNROLL(8)
    for (int v = 0; v < kPatchVectors; ++v) {
      const Floats shorts = join_quads([&](int lane) EDGEFOLD_IN_PLACE {
        return load_quad(
            reinterpret_cast<const float*>(row_of(v * kQuads + lane / 4) + k * kWindowSide));
      });
      const auto [low, high] =
          biased_floats(xsimd::bitwise_cast<std::uint16_t>(shorts) ^ Words(0x8000));
      basis[1 + k][2 * v] = (low - (kWordBias + 0x8000)) * kWeightUnit;
      basis[1 + k][2 * v + 1] = (high - (kWordBias + 0x8000)) * kWeightUnit;
    }
  }

  // The upper triangle of the normal equations, row after row. The last column is the patch's.
  const auto entry = [](int i, int j) { return i * (2 * n + 1 - i) / 2 + j; };
  Floats products[32];
  EDGEFOLD_UNROLL(32)
  for (Floats& product : products) product = 0;
  for (int k = 0; k < kFloatVectors; ++k) {
    const Mask present = patch.vectors[k] == patch.vectors[k];
    Floats rows[n + 1];
    for (int i = 0; i <= n; ++i)
      rows[i] = select(present, i < n ? basis[i][k] : patch.vectors[k], Floats(0));
    EDGEFOLD_UNROLL(6)
    for (int i = 0; i < n; ++i) {
      EDGEFOLD_UNROLL(7)
      for (int j = i; j <= n; ++j) products[entry(i, j)] += rows[i] * rows[j];
    }
  }
  float normal[32], inverse[n], weights[n], least_pivot = 1;
  for (int k = 0; k < 32; k += kLanes) store(normal + k, row_sums(products + k));

  EDGEFOLD_UNROLL(6)
  for (int i = 0; i < n; ++i) {
    const float pivot =
        (normal[entry(i, i)] > 0 ? normal[entry(i, i)] : 0) + (i > 1 ? prior : 1e-6f);
    least_pivot = pivot < least_pivot ? pivot : least_pivot;
    inverse[i] = 1 / pivot;
    EDGEFOLD_UNROLL(6)
    for (int j = i + 1; j < n; ++j) {
      EDGEFOLD_UNROLL(6)
      for (int k = j; k <= n; ++k)
        normal[entry(j, k)] -= normal[entry(i, j)] * inverse[i] * normal[entry(i, k)];
    }
  }
  EDGEFOLD_UNROLL(6)
  for (int i = n - 1; i >= 0; --i) {
    weights[i] = normal[entry(i, n)];
    for (int j = i + 1; j < n; ++j) weights[i] -= normal[entry(i, j)] * weights[j];
    weights[i] *= inverse[i];
  }
  for (int k = 0; k < kFloatVectors; ++k) {
    Floats step = 0;
    for (int i = 0; i < n; ++i) step += weights[i] * basis[i][k];
    patch.vectors[k] = select(patch.vectors[k] == patch.vectors[k], patch.vectors[k], step);
  }
  return 1 / sqrtf(least_pivot);
}

// What is known of a vector of patches besides their values.
struct Completeness {
  Floats pixels = kWindowPixels, inflation = 1;
};

// Reads the `awkward` lanes again, and gives each the unit that just holds it.
template <int kChannels>
EDGEFOLD_APART Completeness mend(const Block& block, const void* cells, int slots, float prior,
                                 unsigned awkward, Windows<kChannels>& windows, Patch* patches) {
  float units[kLanes], pixels[kLanes], inflations[kLanes];
  store(units, windows.unit), store(pixels, Floats(kWindowPixels)), store(inflations, Floats(1));
  for (; awkward; awkward &= awkward - 1) {
    const int lane = lowest_bit(awkward);
    const auto half = [&](const Indices& bytes) {
      return static_cast<const std::int16_t*>(cells) + bytes.of[lane] / 2;
    };
    FloatPatch patch(block, windows, lane);
    for (const Floats& values : patch.vectors) pixels[lane] -= count_bits(isnan(values).mask());
    if (pixels[lane] < kWindowPixels)
      inflations[lane] = fill_holes(patch, half(windows.upper), half(windows.lower), slots, prior);

    Floats largest = 1e-30f;
    for (const Floats& values : patch.vectors) largest = at_least(abs(values), largest);
    const Floats unit = power_of_two_below(reduce_max(largest) * (4.0f / Patch::kLargest)),
                 factor = inverse_of_power(unit);
    for (int k = 0; k < kPatchVectors; ++k)
      patches[lane].vectors[k] =
          to_shorts(patch.vectors[2 * k] * factor, patch.vectors[2 * k + 1] * factor);
    units[lane] *= unit.get(0);
  }
  windows.unit = load(units);
  return {load(pixels), load(inflations)};
}

}  // namespace
}  // namespace edgefold
