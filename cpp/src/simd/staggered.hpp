// One loop for several stages, each working a vector behind the one before.
//
// A stage is a long chain of dependent steps. The processor can only overlap chains that lie close
// together in the program, and those of different stages need different units.
#pragma once

#include "simd/lanes.hpp"

namespace edgefold {
namespace {

// Calls each stage with 0, kLanes, ... below `count`, always after the earlier stages.
template <class... Stage>
EDGEFOLD_INLINE void staggered(int count, Stage... stages) {
  for (int i = 0, end = count + kLanes * static_cast<int>(sizeof...(Stage) - 1); i < end;
       i += kLanes) {
    int at = i + kLanes;
    ((at -= kLanes, static_cast<unsigned>(at) < static_cast<unsigned>(count) ? stages(at) : void()),
     ...);
  }
}

}  // namespace
}  // namespace edgefold
