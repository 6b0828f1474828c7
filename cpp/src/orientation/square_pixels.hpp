// Unequal pixels, made square by reducing each finer axis to the coarsest one's spacing.
//
// Windows and filters are then round in the specimen. White noise stays white, so it prefers no
// direction, as it would if the gradients of the stored pixels were scaled.
#pragma once

#include <array>

#include "image/row_reader.hpp"

namespace edgefold::orientation {

using image::Grid;
using image::Rows;

inline constexpr double kMostReduction = 100;

// How many pixels along each axis become one. Sides within a thousandth count as equal.
template <std::size_t kAxes>
std::array<double, kAxes> reductions_of(std::array<double, kAxes> spacing) {
  const double longest = *std::max_element(spacing.begin(), spacing.end());
  for (double& side : spacing) side = longest > 1.001 * side ? longest / side : 1;
  return spacing;
}

// One axis. Sample j is centred at pixel (j + 0.5) * ratio - 0.5 of the whole image. It is filtered
// by Lanczos's kernel or, where that would touch a missing pixel, by a box within its own cell.
class Reduction {
 public:
  Reduction(double ratio, Index first_pixel, Index pixels);

  // The pixels to each side that a halo of so many samples takes.
  static Index halo(double ratio, Index samples);

  bool is_needed() const { return !wide_.firsts.empty(); }
  int taps() const { return wide_.taps; }
  Index first_tap(Index sample) const { return wide_.firsts[sample - first]; }

  // All samples of a row of the pixels.
  void along(const float* row, float* to) const;
  // One sample for each column of taps() rows, which begin at first_tap(sample).
  void down(Index sample, const float* const* rows, Index width, float* to) const;

  const Index first, count;  // of the samples

 private:
  struct Filter {
    int taps = 0;
    std::vector<Index> firsts;
    std::vector<float> weights;  // `taps` for each sample
  };
  template <class At>
  float boxed(Index slot, At pixel_at) const;

  const Index first_pixel_, pixels_;
  Filter wide_, box_;
};

// Of every image that has this grid.
class SquarePixels {
 public:
  SquarePixels(const Grid& stored, std::array<double, 2> reductions);

  Grid grid() const { return {down_.first, along_.first, down_.count, along_.count}; }
  // As image::pixels gives them. They refer to this object and to the arguments.
  Rows rows(const Tile& tile, const Statistics& statistics, int depth) const;

 private:
  Reduction down_, along_;
};

}  // namespace edgefold::orientation
