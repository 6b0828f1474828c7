// The rows that one step of the Kalman filter starts from, in an image or in a volume's slice.
#pragma once

#include "image/pyramid.hpp"
#include "image/statistics.hpp"
#include "orientation/kernels.hpp"
#include "orientation/tuning.hpp"

namespace edgefold::orientation {

// Puts the parent's estimates into row y of InnovationRows. Without a parent, the prior is as vague
// as can be.
template <int kComponents>
void write_prior(const image::Rows& parent, const image::Grid& grid, Index y, float* innovations) {
  float* prior = innovations + InnovationRow<kComponents>::prior * grid.stride();
  if (parent) return image::enlarge_row(*parent, grid, y, prior);
  std::fill_n(prior, kComponents * grid.stride(), 0.0f);
  std::fill_n(prior + kComponents * grid.stride(), grid.width, 1 / tuning::kLeastPrecision);
}

inline float most_precision(const Statistics& statistics) {
  if (statistics.stair == 0) return INFINITY;
  const double stairs = std::clamp(statistics.range / statistics.stair, 1.0, 1e6);
  return static_cast<float>(tuning::kStaircasePrecision * stairs * stairs);
}

// Pools the tensors of each level. With halving and interpolation, which add 0.75 px^2 each, it is
// as wide as a block of that side.
inline image::Window level_window(int side) {
  return image::gaussian_window(std::max((side * side - 1) / 12.0 - 1.5, 0.0) / 4);
}

}  // namespace edgefold::orientation
