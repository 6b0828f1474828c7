// The kernels either side of the general projection, when the caller's own manifold measures peaks.
//
// Its windows are always of full-size pixels, whichever octave the peaks are on.
#pragma once

#include "edges/fit/fits.hpp"
#include "manifold/projection_kernels.hpp"

namespace edgefold {

inline constexpr int kSectors = 16;  // of direction; each has its own cells to search

// Which of a manifold's parameters is which. The last is -1 if it has none.
struct StepLabels {
  int direction, position, blur, curvature;
};

// A manifold of steps, as the kernels read it.
struct OwnTable {
  StepLabels labels;
  int parameter_pitch;
  int pixels, freedom;       // the second is what a projection leaves of the first
  float middle_x, middle_y;  // of the window, from its corner
  const float *x, *y;        // of each pixel, from that middle
  float narrowest, widest;   // of the edges that it measures, as Gaussian steps
  // For each cell, how far its chart moves for a unit change in the normalised patch.
  const float *position_noise, *curvature_noise;
};

// The full-size pixels around a batch of peaks, in the planes and units of a block.
struct OwnPixels {
  const float* origin;  // under column 0 of the block, in the first row that has a peak
  int skipped;          // floats that the block's rows before that one would take
  int stride, plane, channels;
  Footprint window;
  float scale;           // of the peaks' octave
  float sharp_variance;  // the squared width of a sharp edge on that octave
};

// The window that is nearest to each peak's fit.
struct OwnWindows {
  Column<std::int32_t> corner;  // from OwnPixels::origin
  Column<std::int32_t> sector;  // kSectors for a halo, or an edge that the manifold does not cover
  Column<float> x, y;           // from the peak's pixel to its middle, in full-size px
  Column<float> measured;       // set to 1 once its fit is replaced
};

struct OwnKernels {
  void (*place)(const OwnTable& table, const OwnPixels& pixels, const Peaks& peaks,
                const Fits& fits, int count, OwnWindows& windows);

  // In these two, `listed` has the peak of each patch, and harmless ones up to a whole vector.
  void (*gather)(const OwnPixels& pixels, const Peaks& peaks, const OwnWindows& windows,
                 const std::int32_t* listed, int count, const PatchBatch& batch);

  // Replaces the fits for which the batch has a credible answer. Lists in `again` those that lie
  // far from their window's middle, and returns how many.
  int (*adopt)(const OwnTable& table, const OwnPixels& pixels, const Peaks& peaks,
               OwnWindows& windows, const std::int32_t* listed, int count, const PatchBatch& batch,
               Fits& fits, std::int32_t* again);
};

}  // namespace edgefold
