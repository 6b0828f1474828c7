// From a peak's own geometry to the image's.
#pragma once

#include "simd/lanes.hpp"

namespace edgefold {
namespace {

// Of a fit with that angle, give or take a turn. `steep` and `slope` are its peak's.
EDGEFOLD_INLINE Floats direction_of(Floats angle, Mask steep, Floats slope) {
  return select(steep, angle - kPi / 2, -angle) + choose(slope < 0.0f, kPi, 0);
}

}  // namespace
}  // namespace edgefold
