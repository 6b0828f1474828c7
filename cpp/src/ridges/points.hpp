// The result, and how sites become it.
#pragma once

#include "edges/edges.hpp"
#include "ridges/point_kernels.hpp"
#include "ridges/sites.hpp"

namespace edgefold::ridges {

// One allocation.
struct Points {
  Buffer<std::byte> memory;
  Columns columns;
  Index count = 0;
};

// About one point for each row or column of the image that a line crosses, line after line. Those
// on missing pixels or outside `wanted` are left out. `gain` is that of the image's statistics.
Points points_of(const std::vector<Sites>& octaves, const Tile& tile, double gain,
                 const Bounds& wanted);

}  // namespace edgefold::ridges
