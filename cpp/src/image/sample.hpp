// An even sample of an image's cells.
#pragma once

#include <optional>
#include <vector>

#include "image/cell_kernels.hpp"
#include "image/tile.hpp"

namespace edgefold {

// A cell starts at each pairing of a top and a left, in the whole image. They are `pitch` apart,
// but for those that the border has pushed in.
struct Lattice {
  std::vector<Index> tops, lefts;
  Index pitch = 0;
};

// Ever denser lattices, to be tried in turn until a sample is enough. There are none after the
// round that covers the image. They depend on the shape alone, so parts can be sampled far apart.
std::optional<Lattice> sample_lattice(Index height, Index width, int round);

struct SampledCell {
  Index top, left;
  double offset, unit;     // a stored value is offset + unit * a measured one
  CellMeasures planes[3];  // luma alone, or the opponent planes
};

struct Sample {
  std::vector<SampledCell> cells;  // those that vary: empty expanses say nothing
  double lowest = std::numeric_limits<double>::infinity(), highest = -lowest;  // stored values

  // Measures the cells at these places, which `tile` must hold.
  void add(const Tile& tile, const std::vector<Index>& tops, const std::vector<Index>& lefts,
           bool opponents);
  // Samples of an image's parts add up, in any order, to the sample of the whole.
  void merge(const Sample& other);
  bool is_enough() const;

  // Of quantisation; 0 for a drawing or a label image, which rounding has not harmed.
  double step() const;
  // Between the levels of a drawing or a thresholded image, and otherwise 0.
  double stair() const;
};

}  // namespace edgefold
