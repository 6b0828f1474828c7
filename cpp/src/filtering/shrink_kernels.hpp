// The denoiser's kernel. Rows of pixels, and the rows of every matrix, may be read up to kMaxLanes
// floats past their end.
#pragma once

#include "manifold/footprint.hpp"

namespace edgefold {

// Both gave the best mean PSNR on seven photographs with noise of sigma 15.
inline constexpr float kCoordinateFloor =
    5;  // variances of the noise at which a coordinate is halved
inline constexpr float kResidualFloor =
    1.2f;  // times the noise's energy, below which a residual goes

// Each cell as a flat through patch space: an origin and orthonormal directions.
struct Flats {
  int cells, padded_cells;
  int directions, padded_directions;
  bool normalised;          // if so, flats pass through zero and hold no constant
  const float* centres;     // pixels x padded_cells
  const float* half_norms;  // padded_cells: half of each centre's squared norm; inf for padding
  const float* origins;     // cells x padded pixels
  const float* basis;       // cells x directions x padded pixels
  const float* transposed;  // cells x pixels x padded_directions
};

struct ShrinkKernels {
  // For `count` windows, `step` pixels apart: adds weight * (estimate - patch) to `change` and the
  // weight to `weights`, which are laid out as `image`. Windows that hold NaN are passed over.
  // `scratch` has room for 2 * padded pixels + padded cells + padded directions + kMaxLanes.
  void (*shrink)(const float* image, std::ptrdiff_t count, int step, const Footprint& window,
                 const Flats& flats, float variance, float* scratch, float* change, float* weights);
};

}  // namespace edgefold
