#include "filtering/shrink_kernels.hpp"
#include "manifold/footprint.simd.hpp"

namespace edgefold {
namespace {

// out = vector * matrix, for a matrix whose rows are whole vectors.
EDGEFOLD_INLINE void multiply(const float* vector, const float* matrix, int rows, int columns,
                              float* out) {
  constexpr int kChains = 8;  // independent sums, to hide the latency of each
  for (int column = 0; column < columns; column += kLanes) {
    Floats sums[kChains];
    for (Floats& sum : sums) sum = 0;
    const float* entry = matrix + column;
    int row = 0;
    for (; row + kChains <= rows; row += kChains) {
      for (int k = 0; k < kChains; ++k, entry += columns) sums[k] += vector[row + k] * load(entry);
    }
    for (; row < rows; ++row, entry += columns) sums[0] += vector[row] * load(entry);
    store(out + column, ((sums[0] + sums[1]) + (sums[2] + sums[3])) +
                            ((sums[4] + sums[5]) + (sums[6] + sums[7])));
  }
}

EDGEFOLD_INLINE float mean_of(const float* patch, const Footprint& window) {
  Floats sum = 0;
  for (int i = 0; i < window.padded; i += kLanes) sum += load(patch + i);
  return total(sum) / window.pixels;
}

// Takes `origin` and `level` from the patch, and returns the squared norm of what is left.
EDGEFOLD_INLINE float subtract(float* patch, const float* origin, float level,
                               const Footprint& window) {
  Floats energy = 0;
  for (int i = 0; i < window.padded; i += kLanes) {
    const Floats left = load(patch + i) - load(origin + i) - level;
    const Floats kept = select(first_lanes(window.pixels - i), left, Floats(0));
    store(patch + i, kept);
    energy += kept * kept;
  }
  return total(energy);
}

EDGEFOLD_INLINE int nearest_centre(const float* patch, float norm, const Footprint& window,
                                   const Flats& flats, float* products) {
  multiply(patch, flats.centres, window.pixels, flats.padded_cells, products);
  Floats best = -INFINITY, cell = 0;
  for (int i = 0; i < flats.padded_cells; i += kLanes) {
    const Floats score = load(products + i) - norm * load(flats.half_norms + i);
    cell = select(score > best, lane_numbers() + static_cast<float>(i), cell);
    best = at_least(score, best);
  }
  const Mask winners = best == Floats(xsimd::reduce_max(best));
  return static_cast<int>(xsimd::reduce_min(select(winners, cell, Floats(flats.cells - 1.0f))));
}

EDGEFOLD_INLINE void add_patch(const float* patch, float weight, const Footprint& window,
                               float* change, float* weights) {
  for (int r = 0; r < window.run_count; ++r) {
    const Run run = window.runs[r];
    for (int i = 0; i < run.length; i += kLanes) {
      const Floats share = choose(first_lanes(run.length - i), weight, 0);
      const std::ptrdiff_t at = run.offset + i;
      store(change + at, load(change + at) + share * load(patch + i));
      store(weights + at, load(weights + at) + share);
    }
    patch += run.length;
  }
}

// Each coordinate, and the residual as a whole, loses the share of it that noise could explain.
// The result is a change and not a value, so that a strong patch suffers no rounding.
void shrink(const float* image, std::ptrdiff_t count, int step, const Footprint& window,
            const Flats& flats, float variance, float* scratch, float* change, float* weights) {
  float* patch = scratch;
  float* rebuilt = patch + window.padded + kMaxLanes;
  float* products = rebuilt + window.padded;
  float* coordinates = products + flats.padded_cells;
  const int unexplained = window.pixels - flats.directions - flats.normalised;

  for (std::ptrdiff_t x = 0; x < count * step; x += step) {
    gather_patch(image + x, window, patch);
    const float mean = mean_of(patch, window);
    if (mean != mean) continue;

    float energy = flats.normalised ? subtract(patch, flats.origins, mean, window) : 1;
    const std::ptrdiff_t cell = nearest_centre(patch, sqrtf(energy), window, flats, products);
    if (!flats.normalised) {
      energy = subtract(patch, flats.origins + cell * window.padded, 0, window);
    }
    multiply(patch, flats.transposed + cell * window.pixels * flats.padded_directions,
             window.pixels, flats.padded_directions, coordinates);

    Floats explained = 0;
    for (int k = 0; k < flats.padded_directions; k += kLanes) {
      explained += load(coordinates + k) * load(coordinates + k);
    }
    const float residual = energy - total(explained);
    const float floor = kResidualFloor * variance * (unexplained > 1 ? unexplained : 1);
    const float residual_loss = residual > floor ? floor / residual : 1;

    Floats kept = 0;
    for (int k = 0; k < flats.padded_directions; k += kLanes) {
      const Floats value = load(coordinates + k);
      const Floats ratio = value * value / (kCoordinateFloor * variance);
      const Floats loss = at_most(1.0f / (1.0f + ratio * ratio), residual_loss);
      kept += select(value != 0.0f, (1.0f - loss) * (1.0f - loss), Floats(0));
      store(coordinates + k, (residual_loss - loss) * value);
    }
    multiply(coordinates, flats.basis + cell * flats.directions * window.padded, flats.directions,
             window.padded, rebuilt);
    for (int i = 0; i < window.padded; i += kLanes) {
      store(patch + i, load(rebuilt + i) - residual_loss * load(patch + i));
    }

    // An estimate counts in inverse proportion to the sigma of the noise that it lets through.
    const float passed = 1 + total(kept) + (1 - residual_loss) * (1 - residual_loss) * unexplained;
    add_patch(patch, 1 / sqrtf(passed), window, change + x, weights + x);
  }
}

}  // namespace

template <>
const ShrinkKernels& kernel_table<ShrinkKernels, kIsa>() {
  static constexpr ShrinkKernels table{shrink};
  return table;
}

}  // namespace edgefold
