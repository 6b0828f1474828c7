// The ends of runs of points, which joining and junctions both start from.
#pragma once

#include "ridges/paths.hpp"

namespace edgefold::ridges {

// Where a run of points stops, and how it would go on.
struct LineEnd {
  Vec2 place, ahead;  // the second is a unit vector
  double width;
  double reach;  // px: the longest gap that it may cross
  bool dark;
};

// Of the run `end / 2`: its first point, or its last if `end` is odd. It is as if up to `skipped`
// more were not there.
LineEnd end_of(const LinePoints& points, const Contours& runs, std::int32_t end, int skipped = 0);

}  // namespace edgefold::ridges
