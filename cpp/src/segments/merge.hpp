// Joins pieces that are in line.
#pragma once

#include "segments/split.hpp"

namespace edgefold::segments {

// Gaps may be `gap` px, or more on soft edges. The best aligned go first, and crossings stay ends.
void merge_in_line(Pieces& pieces, double gap);

}  // namespace edgefold::segments
