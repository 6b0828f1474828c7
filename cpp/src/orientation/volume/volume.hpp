// Which way fibres run in a volume: the adaptive method in three dimensions, in one pass from front
// to back. See docs/orientation-method.md.
#pragma once

#include <array>

#include "image/statistics.hpp"
#include "orientation/volume/kernels.hpp"
#include "orientation/volume/slices.hpp"

namespace edgefold::orientation::volume {

// A box of a volume, or all of it. As with a Tile, grids are anchored to the whole.
struct Volume {
  Extent extent;
  image::Grid grid;
  // Slice z of the whole, within `grid`. Only the calling thread asks, and the pixels need last
  // only until it asks again.
  std::function<Tile(Index z)> slice;
  bool may_miss;  // whether any voxel can be masked or not finite
};

struct Options {
  int window;  // a block's side, in cubic voxels
  int levels;
  int step;                                   // between blocks, in stored voxels
  std::array<double, 3> reductions{1, 1, 1};  // that make voxels cubic, along z, y and x
};

// The cells of `step` voxels that are wanted, and the caller's arrays for them.
struct Field {
  Extent extent;
  image::Grid grid;
  FieldRow3 first;
  Index slice_stride, row_stride;  // in cells
};

// The offset and gain of a whole volume, from a few of its slices.
Statistics measure_statistics(const Volume& volume);

void measure(const Volume& volume, const Statistics& statistics, const Options& options,
             int threads, const Field& field);

// With this many voxels beyond the cells that are wanted, a box gives the whole volume's answer.
std::array<Index, 3> halo(const Options& options);

}  // namespace edgefold::orientation::volume
