// The kernels that read a line's profiles, and settle each on the manifold of bars.
#pragma once

#include "manifold/projection_kernels.hpp"
#include "ridges/records.hpp"

namespace edgefold::ridges {

// A profile runs along a row, or down a column, for this many px each side of its crest. It is the
// mean of three neighbouring scan lines, each shifted by the line's slope, and a dark one is
// negated.
inline constexpr int kProfileReach = 6, kProfileSamples = 2 * kProfileReach + 1;

// What the manifold's charts give, in px along the scan line. The spread is the bar's second
// moment's root, which they know better than how its width and its blur share that.
enum BarLabel { kCentre, kSpread, kBlur, kBarLabels };

// A Level's pixels. A profile on the first or last scan line is that line's alone.
struct BarPlane {
  const float* pixels;
  int stride, rows, columns;
};

// The sites from `first` on, at most kBatchPatches of them.
struct BarBatch {
  int first, count;
  float* profiles;  // 16 values for each, `pitch` apart, of which kProfileSamples count
  int pitch;
  float labels[kBarLabels][kBatchPatches];
};

// Both go by the tangents in `fits`.
struct BarKernels {
  void (*read_profiles)(const BarPlane& plane, const SiteColumns& sites, const Fits& fits,
                        const BarBatch& batch);
  // Projects each profile on the manifold's tangent plane at the chart's answer. `known_variance`
  // is that of the whole blur across the line, or 0 if it is to be measured.
  void (*polish)(const BarBatch& batch, float known_variance, const SiteColumns& sites,
                 const Fits& fits);
};

}  // namespace edgefold::ridges
