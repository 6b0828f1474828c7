// Windows and patches for the twins of the kernels that apply a manifold to an image.
#pragma once

#include <numeric>

#include "manifold/footprint.hpp"
#include "tests/planes.hpp"

namespace edgefold::tests {

using Patch = std::vector<double>;

inline double dot(const Patch& patch, const float* other) {
  return std::inner_product(patch.begin(), patch.end(), other, 0.0);
}
inline double energy_of(const Patch& patch) {
  return std::inner_product(patch.begin(), patch.end(), patch.begin(), 0.0);
}
inline void add_to(Patch& patch, double factor, const float* other) {
  for (std::size_t i = 0; i < patch.size(); ++i) patch[i] += factor * other[i];
}
inline void remove_mean(Patch& patch) {
  const double mean = std::accumulate(patch.begin(), patch.end(), 0.0) / patch.size();
  for (double& value : patch) value -= mean;
}

// Two rows of a window: one of `length` pixels, and one of eight with a gap.
struct RaggedWindow {
  RaggedWindow(int length, Index stride)
      : runs{{1, length}, {stride, 3}, {stride + 4, 5}},
        footprint{runs, 3, length + 8, static_cast<int>(round_up(length + 8, kMaxLanes))} {
    for (const Run& run : runs)
      for (int i = 0; i < run.length; ++i) offsets.push_back(run.offset + i);
  }
  RaggedWindow(const RaggedWindow&) = delete;

  Patch patch_at(const float* corner) const {
    Patch patch;
    for (const Index offset : offsets) patch.push_back(corner[offset]);
    return patch;
  }

  // Appends `count` random patches, orthonormal and without a mean, each padded with zeros.
  void add_directions(std::vector<float>& rows, int count, std::mt19937& random) const {
    const std::size_t first = rows.size();
    while (count-- > 0) {
      Patch direction(footprint.pixels);
      for (double& value : direction) value = draw(random);
      remove_mean(direction);
      for (std::size_t at = first; at < rows.size(); at += footprint.padded)
        add_to(direction, -dot(direction, &rows[at]), &rows[at]);
      const double norm = std::sqrt(energy_of(direction));
      direction.resize(footprint.padded);
      for (const double value : direction) rows.push_back(static_cast<float>(value / norm));
    }
  }

  Run runs[3];
  Footprint footprint;
  std::vector<Index> offsets;  // of each pixel
};

}  // namespace edgefold::tests
