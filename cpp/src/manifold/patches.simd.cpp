#include "manifold/patch_kernels.hpp"
#include "simd/gathers.hpp"
#include "simd/lanes.hpp"

namespace edgefold {
namespace {

// Both gave the best mean PSNR on seven photographs with noise of sigma 15.
constexpr float kCoordinateFloor = 5;   // variances of the noise at which a coordinate is halved
constexpr float kResidualFloor = 1.2f;  // times the noise's energy, below which a residual goes

EDGEFOLD_INLINE float total(Floats value) { return xsimd::reduce_add(value); }

// Whole vectors are copied, each run overwriting the excess of the one before. Padding is zero.
EDGEFOLD_INLINE void gather_patch(const float* corner, const Footprint& window, float* patch) {
  for (int r = 0; r < window.run_count; ++r) {
    const Run run = window.runs[r];
    for (int i = 0; i < run.length; i += kLanes) store(patch + i, load(corner + run.offset + i));
    patch += run.length;
  }
  for (int i = 0; i < kMaxLanes; i += kLanes) store(patch + i, Floats(0));
}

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

// The responses of a group of filters at two vectors of neighbouring windows, less `level`.
EDGEFOLD_INLINE void correlate(const float* image, const Footprint& window, const float* filters,
                               const Floats* level, float* responses) {
  Floats sums[kFilterGroup][2];
  for (auto& sum : sums) sum[0] = sum[1] = 0;
  for (int r = 0; r < window.run_count; ++r) {
    const float* row = image + window.runs[r].offset;
    for (int i = 0; i < window.runs[r].length; ++i, filters += kFilterGroup) {
      const Floats left = load(row + i) - level[0], right = load(row + i + kLanes) - level[1];
      for (int k = 0; k < kFilterGroup; ++k) {
        sums[k][0] += filters[k] * left;
        sums[k][1] += filters[k] * right;
      }
    }
  }
  for (int k = 0; k < kFilterGroup; ++k) {
    store(responses + 2 * k * kLanes, sums[k][0]);
    store(responses + (2 * k + 1) * kLanes, sums[k][1]);
  }
}

// Sums are taken about the first pixel, which leaves a flat window's norm exactly zero.
EDGEFOLD_INLINE void measure_levels(const float* image, const Footprint& window, Floats& mean,
                                    Floats& norm) {
  const Floats first = load(image + window.runs[0].offset);
  Floats sum = 0, squares = 0;
  for (int r = 0; r < window.run_count; ++r) {
    for (int i = 0; i < window.runs[r].length; ++i) {
      const Floats value = load(image + window.runs[r].offset + i) - first;
      sum += value;
      squares += value * value;
    }
  }
  const Floats rise = sum / static_cast<float>(window.pixels);
  mean = first + rise;
  norm = xsimd::sqrt(at_least(squares - sum * rise, 0.0f));
}

EDGEFOLD_INLINE Ints best_cells(const float* responses, Floats norm, const Bank& bank) {
  const Floats gain = select(norm > 0.0f, 1.0f / norm, Floats(0));
  Floats best = -INFINITY, winner = 0;
  for (int cell = 0, filter = 0; cell < bank.cells; ++cell) {
    Floats score = 2.0f * gain * load(responses + 2 * kLanes * filter) - bank.at_centres[filter];
    for (++filter; filter < (cell + 1) * bank.filters_per_cell; ++filter) {
      const Floats along = gain * load(responses + 2 * kLanes * filter) - bank.at_centres[filter];
      score += along * along;
    }
    winner = select(score > best, Floats(static_cast<float>(cell)), winner);
    best = at_least(score, best);
  }
  return to_ints(winner);
}

// Takes the cell's centre and axes out of the patch, and returns the norm of the rest. From the
// filters' responses alone, a small distance would be lost to rounding.
EDGEFOLD_INLINE float take_apart(float* patch, float mean, float norm, const float* plane,
                                 int components, const Footprint& window, float* coordinates) {
  for (int i = 0; i < window.padded; i += kLanes) {
    const Floats left = load(patch + i) - mean - norm * load(plane + i);
    store(patch + i, select(first_lanes(window.pixels - i), left, Floats(0)));
  }
  for (int k = 0; k < components; ++k) {
    Floats sum = 0;
    const float* axis = plane + (k + 1) * window.padded;
    for (int i = 0; i < window.padded; i += kLanes) sum += load(patch + i) * load(axis + i);
    coordinates[k] = total(sum);
  }
  Floats energy = 0;
  for (int i = 0; i < window.padded; i += kLanes) {
    Floats left = load(patch + i);
    for (int k = 0; k < components; ++k) {
      left -= coordinates[k] * load(plane + (k + 1) * window.padded + i);
    }
    energy += left * left;
  }
  const float gain = norm > 0 ? 1 / norm : 0;
  for (int k = 0; k < components; ++k) coordinates[k] *= gain;
  return sqrtf(total(energy));
}

void scan(const float* image, int count, const Footprint& window, const Bank& bank, float* scratch,
          const Scanned& found) {
  const int filters = bank.cells * bank.filters_per_cell, pitch = window.padded + kMaxLanes;
  float* responses = scratch + kScanPixels * pitch;
  std::int32_t cells[kScanPixels];
  float means[kScanPixels], norms[kScanPixels];
  for (int x = 0; x < count; ++x) gather_patch(image + x, window, scratch + x * pitch);

  for (int x = 0; x < count; x += 2 * kLanes) {
    Floats mean[2] = {0.0f, 0.0f}, norm[2] = {1.0f, 1.0f};
    for (int half = 0; half < 2 && bank.normalised; ++half) {
      measure_levels(image + x + half * kLanes, window, mean[half], norm[half]);
    }
    for (std::ptrdiff_t first = 0; first < filters; first += kFilterGroup) {
      correlate(image + x, window, bank.filters + first * window.pixels, mean,
                responses + 2 * kLanes * first);
    }
    for (int half = 0; half < 2; ++half) {
      store(cells + x + half * kLanes, best_cells(responses + half * kLanes, norm[half], bank));
      store(means + x + half * kLanes, mean[half]);
      store(norms + x + half * kLanes, norm[half]);
    }
  }

  for (int x = 0; x < count; ++x) {
    const float* plane =
        bank.planes + std::ptrdiff_t{cells[x]} * (1 + bank.components) * window.padded;
    float* coordinates = found.coordinates + x * bank.components;
    const float distance = take_apart(scratch + x * pitch, means[x], norms[x], plane,
                                      bank.components, window, coordinates);
    found.cell[x] = distance == distance ? cells[x] : -1;
    found.distance[x] = distance;
    found.norm[x] = norms[x];
  }
}

}  // namespace

template <>
const PatchKernels& kernel_table<PatchKernels, kIsa>() {
  static constexpr PatchKernels table{shrink, scan};
  return table;
}

}  // namespace edgefold
