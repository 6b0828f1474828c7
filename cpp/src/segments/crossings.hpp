// Blur rounds corners and junctions off, so that an edge's points stop short of them.
#pragma once

#include "segments/split.hpp"

namespace edgefold::segments {

// Moves each end to the nearest crossing with another piece, if there is one in reach.
void end_at_crossings(std::vector<Piece>& pieces);

}  // namespace edgefold::segments
