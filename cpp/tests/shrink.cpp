// The denoiser's kernel.
#include "filtering/shrink_kernels.hpp"
#include "tests/check.hpp"
#include "tests/patches.hpp"

namespace edgefold::tests {
namespace {

// Random flats, in the kernel's layout.
struct RandomFlats {
  RandomFlats(const RaggedWindow& window, int cells, int directions, bool normalised,
              std::mt19937& random) {
    const int pixels = window.footprint.pixels, padded = window.footprint.padded;
    const int padded_cells = static_cast<int>(round_up(cells, kMaxLanes));
    const int padded_directions = static_cast<int>(round_up(directions, kMaxLanes));
    centres.resize(pixels * padded_cells);
    half_norms.assign(padded_cells, INFINITY);
    transposed.resize(cells * pixels * padded_directions);
    for (int cell = 0; cell < cells; ++cell) {
      window.add_directions(origins, 1, random);
      window.add_directions(basis, directions, random);
      half_norms[cell] = 0;
      for (int i = 0; i < pixels; ++i) {
        const float centre = origins[cell * padded + i] *= 1 + 0.05f * cell;
        centres[i * padded_cells + cell] = centre;
        half_norms[cell] += centre * centre / 2;
        for (int k = 0; k < directions; ++k)
          transposed[(cell * pixels + i) * padded_directions + k] =
              basis[(cell * directions + k) * padded + i];
      }
    }
    if (normalised) origins.assign(origins.size(), 0);
    flats = {cells,        padded_cells,     directions,        padded_directions,
             normalised,   centres.data(),   half_norms.data(), origins.data(),
             basis.data(), transposed.data()};
  }

  std::vector<float> centres, half_norms, origins, basis, transposed;
  Flats flats;
};

int nearest_cell(const Patch& patch, const Flats& flats) {
  const double norm = flats.normalised ? std::sqrt(energy_of(patch)) : 1;
  std::vector<double> errors(flats.cells);
  for (int cell = 0; cell < flats.cells; ++cell)
    for (std::size_t i = 0; i < patch.size(); ++i)
      errors[cell] += std::pow(patch[i] / norm - flats.centres[i * flats.padded_cells + cell], 2);
  return static_cast<int>(std::min_element(errors.begin(), errors.end()) - errors.begin());
}

// Turns a patch into the change that denoises it, and returns its weight.
double shrink(Patch& patch, const Flats& flats, int padded, double variance) {
  if (flats.normalised) remove_mean(patch);
  const int cell = nearest_cell(patch, flats);
  add_to(patch, -1, flats.origins + cell * padded);
  const auto direction = [&](int k) {
    return flats.basis + (cell * flats.directions + k) * padded;
  };
  Patch coordinates;
  for (int k = 0; k < flats.directions; ++k) {
    coordinates.push_back(dot(patch, direction(k)));
    add_to(patch, -coordinates[k], direction(k));
  }
  const int unexplained = static_cast<int>(patch.size()) - flats.directions - flats.normalised;
  const double residual_loss =
      std::min(kResidualFloor * variance * std::max(unexplained, 1) / energy_of(patch), 1.0);
  for (double& value : patch) value *= -residual_loss;
  double passed = 1 + std::pow(1 - residual_loss, 2) * unexplained;
  for (int k = 0; k < flats.directions; ++k) {
    const double strength = coordinates[k] * coordinates[k] / (kCoordinateFloor * variance);
    const double loss = std::min(1 / (1 + strength * strength), residual_loss);
    add_to(patch, -loss * coordinates[k], direction(k));
    passed += std::pow(1 - loss, 2);
  }
  return 1 / std::sqrt(passed);
}

void check_shrink(int length, bool normalised, int step, float variance) {
  const Note note("run ", length, ", normalised ", normalised, ", step ", step, ", variance ",
                  variance);
  constexpr Index kCount = 12;
  std::mt19937 random(length);
  const Index stride = kCount * step + length + 2 * kMaxLanes;
  const RaggedWindow window(length, stride);
  const RandomFlats table(window, length, 1 + length / 2, normalised, random);
  const Flats& flats = table.flats;
  const int padded = window.footprint.padded;
  std::vector<float> pixels = draw(random, 2 * stride), change(pixels.size()), weights = change;
  pixels[stride + 3] = kMissing;
  std::vector<float> scratch(2 * padded + flats.padded_cells + flats.padded_directions + kMaxLanes);
  kernels<ShrinkKernels>().shrink(pixels.data(), kCount, step, window.footprint, flats, variance,
                                  scratch.data(), change.data(), weights.data());

  std::vector<double> expected_change(pixels.size()), expected_weights(pixels.size());
  for (Index x = 0; x < kCount * step; x += step) {
    Patch patch = window.patch_at(&pixels[x]);
    if (std::isnan(energy_of(patch))) continue;
    const double weight = shrink(patch, flats, padded, variance);
    for (std::size_t i = 0; i < patch.size(); ++i) {
      expected_change[x + window.offsets[i]] += weight * patch[i];
      expected_weights[x + window.offsets[i]] += weight;
    }
  }
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    CHECK_NEAR(change[i], expected_change[i], 1e-4);
    CHECK_NEAR(weights[i], expected_weights[i], 1e-4);
  }
}

}  // namespace

TEST_ON_EACH_ISA(shrink_matches_its_twin) {
  for (int length = 1; length <= kSmallWidths; ++length) {
    for (const bool normalised : {false, true}) {
      check_shrink(length, normalised, 1, 0.03f);  // most of the residual stays
      check_shrink(length, normalised, 2, 0.3f);   // it often goes
    }
  }
}

}  // namespace edgefold::tests
