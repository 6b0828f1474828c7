// Kernels that apply a manifold at many places in an image. Rows of pixels, and the rows of every
// matrix, may be read up to kScanPixels floats past their end.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/dispatch.hpp"

namespace edgefold {

inline constexpr int kScanPixels = 2 * kMaxLanes;  // windows that one call of `scan` takes
inline constexpr int kFilterGroup = 6;             // filters that share each load of the image

// Neighbouring pixels of one row of a window.
struct Run {
  std::ptrdiff_t offset;  // in the image, from the window's top-left corner
  int length;
};

struct Footprint {
  const Run* runs;
  int run_count;
  int pixels;
  int padded;  // pixels, rounded up to kMaxLanes
};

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

// A manifold as filters: for each cell its centre, then the axes that the search needs.
struct Bank {
  int cells, components, filters_per_cell;
  bool normalised;
  const float* filters;     // groups x pixels x kFilterGroup
  const float* at_centres;  // each filter's response to its own cell's centre
  const float* planes;      // cells x (1 + components) x padded pixels: centre, then axes
};

struct Scanned {
  std::int32_t* cell;
  float *coordinates, *distance, *norm;  // norm is 1 unless the manifold normalises
};

struct PatchKernels {
  // For `count` windows, `step` pixels apart: adds weight * (estimate - patch) to `change` and the
  // weight to `weights`, which are laid out as `image`. Windows that hold NaN are passed over.
  // `scratch` has room for 2 * padded pixels + padded cells + padded directions + kMaxLanes.
  void (*shrink)(const float* image, std::ptrdiff_t count, int step, const Footprint& window,
                 const Flats& flats, float variance, float* scratch, float* change, float* weights);

  // Projects `count` <= kScanPixels neighbouring windows. One that holds NaN gets cell -1 and NaN.
  // `scratch` has room for kScanPixels * (padded pixels + kMaxLanes + filters + kFilterGroup).
  void (*scan)(const float* image, int count, const Footprint& window, const Bank& bank,
               float* scratch, const Scanned& found);
};

}  // namespace edgefold
