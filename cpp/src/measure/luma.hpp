// Small float copies of an image's luma, normalised as a RowReader gives it.
#pragma once

#include <vector>

#include "image/statistics.hpp"
#include "image/tile.hpp"

namespace edgefold::measure {

struct Luma {
  Index height = 0, width = 0;
  std::vector<float> values;  // row-major, and NaN where missing

  Tile tile() const;
  bool has(Index y, Index x) const {
    return y >= 0 && y < height && x >= 0 && x < width && std::isfinite(values[y * width + x]);
  }
};

Luma reduced_luma(const Tile& image, const Statistics& statistics, int reduction);

// The steepest cells side by side, with missing pixels between; or all of an image that is no
// larger than that.
Luma steepest_cells(const Tile& image, const Statistics& statistics);

}  // namespace edgefold::measure
