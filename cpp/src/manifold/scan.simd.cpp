#include "manifold/footprint.simd.hpp"
#include "manifold/scan_kernels.hpp"

namespace edgefold {
namespace {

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
const ScanKernels& kernel_table<ScanKernels, kIsa>() {
  static constexpr ScanKernels table{scan};
  return table;
}

}  // namespace edgefold
