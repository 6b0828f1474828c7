// The kernel that projects every window of an image. Rows of pixels, and the rows of every
// matrix, may be read up to kScanPixels floats past their end.
#pragma once

#include <cstddef>
#include <cstdint>

#include "manifold/footprint.hpp"

namespace edgefold {

inline constexpr int kScanPixels = 2 * kMaxLanes;  // windows that one call of `scan` takes
inline constexpr int kFilterGroup = 6;             // filters that share each load of the image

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

struct ScanKernels {
  // Projects `count` <= kScanPixels neighbouring windows. One that holds NaN gets cell -1 and NaN.
  // `scratch` has room for kScanPixels * (padded pixels + kMaxLanes + filters + kFilterGroup).
  void (*scan)(const float* image, int count, const Footprint& window, const Bank& bank,
               float* scratch, const Scanned& found);
};

}  // namespace edgefold
