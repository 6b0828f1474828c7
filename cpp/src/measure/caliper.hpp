// Where edges cross a segment.
#pragma once

#include "measure/shapes.hpp"

namespace edgefold::measure {

struct Crossing {
  double position, std;  // px from the segment's start
  int polarity;          // 1 from dark to bright, -1 from bright to dark
};

// In order along the segment, which runs `length` px from the origin of `axis`. Each is fitted to
// the points of a strip `width` px wide.
std::vector<Crossing> caliper(const Points& points, const Line& axis, double length, double width);

}  // namespace edgefold::measure
