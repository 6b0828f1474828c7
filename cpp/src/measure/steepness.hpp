// A cheap map of where an image's steepest edges are.
#pragma once

#include "image/statistics.hpp"
#include "image/tile.hpp"

namespace edgefold {

// For each `side` x `side` cell, row-major and with the partial ones, the sum over every eighth
// row of the fourth power of luma's differences across 2 px. That power lets one steep edge
// outweigh a cell full of gentle ones. Missing pixels add nothing.
void measure_steepness(const Tile& image, const Statistics& statistics, Index side, float* cells);

}  // namespace edgefold
