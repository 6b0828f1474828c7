// The plain twin of the detector's projection: a window, folded, filled in and set on a cell.
#pragma once

#include <array>

#include "edges/fit/fits.hpp"
#include "tests/blocks.hpp"

namespace edgefold::tests::twin {

// Mirrors an edge so that its normal leans from +u toward +v, and centres a window on it.
struct Folding {
  int flip_u, flip_v;
  double centre;  // of the window, along the folded u from the peak's pixel; along v it is 0.5
  double offset;  // from there to the edge

  Folding(bool steep, double shift, double tangent, Decisions& decisions);
};

using Window = std::array<double, kWindowPixels>;  // row-major, with u to the right

// As the tables hold them. A residual is a small difference of large sums, and feels their
// rounding.
template <int kCount>
std::vector<Window> filters_of(const CellFilters<kCount>& cell) {
  std::vector<Window> filters(kCount);
  for (int k = 0; k < kCount; ++k) {
    for (int i = 0; i < kWindowPixels; ++i) {
      const int v = i / kWindowSide, row = std::min(v, kWindowSide - 1 - v);
      filters[k][i] = cell.halves[0][v != row][row][k][i % kWindowSide] * 0x1p-15;
    }
  }
  return filters;
}

// In the peak's own colour, and less its own pixel. NaN is missing.
Window window_of(const BlockCase& scene, const Peaks& peaks, int i, const Folding& folding);

struct Projection {
  std::vector<double> dots;
  double energy = 0, step_energy = 0;  // about the mean: of all, and of the cell's lone steps
  double variance;                     // for each pixel, of what those leave
  double inflation = 1;                // of the noise, by holes
  double largest = 0;                  // of the window's values
  int pixels = 0;

  Projection(Window window, const std::vector<Window>& filters, double prior);
};

}  // namespace edgefold::tests::twin
