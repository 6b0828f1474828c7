// What cells of 16 x 16 pixels say about an image's noise, range and quantisation.
#pragma once

#include "simd/dispatch.hpp"

namespace edgefold {

inline constexpr int kCellSide = 16, kCellPixels = kCellSide * kCellSide;

// Cells as they were stored: row by row, with their channels interleaved. NaN is missing.
struct CellGroup {
  static constexpr int kCells = kMaxLanes;
  static constexpr int kStride = 4 * kCellPixels + 16;  // an odd number of cache lines

  alignas(64) float values[kCells * kStride];
  int channels;  // 1, 3 or 4
};

// Of one plane of a cell, in which each missing pixel has the value of the one before it.
struct CellMeasures {
  float missing;           // pixels
  float least_difference;  // between green or grey values that follow each other and differ
  float mean, lowest, span;
  float inner_mean;    // without a rim of 2 px, as the grain is
  float ties;          // how many pixels have the lowest value, or the highest if more do
  float dark, bright;  // extremes that a 2 x 2 square or a whole line reaches: no outliers

  // The rest describe what a fitted plane leaves, in units of `span`.
  float third_moment, fourth_moment;
  float coherence;  // squared, of Sobel's gradients
  // Each of these is on average the variance of white noise. The first three take the whole cell.
  float pixel;     // the mean square
  float gradient;  // from the edge detector's filter: [1 4 6 4 1] both ways, and a difference
  float broad;     // of 4 x 4 bins, about a quadratic surface
  // These are hardly raised by edges, and the first not by a grating.
  float least_gradient;  // `gradient` in the direction that has least
  float roughness;       // the same for a 2 x 2 filter, as the median of windows of 3 x 3
  float grain;           // the fourth difference along both axes, as such a median
  // These are means, which a small spot's noise raises too.
  float mean_grain;
  float coarser_grain;  // of that difference's sums over 2 x 2
};

struct CellKernels {
  // The plane is the sum of `green` times green, `red` times red less green and `blue` times blue
  // less green, so that grey pixels keep their values exactly.
  struct Mix {
    float green, red, blue;
  };
  // Writes the measures of `count` cells, and reads all kCells.
  void (*measure)(const CellGroup& cells, int count, Mix mix, CellMeasures* measures);
};

}  // namespace edgefold
