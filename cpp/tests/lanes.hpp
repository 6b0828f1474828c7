// The checks of simd/, which are compiled for each instruction set as kernels are.
#pragma once

namespace edgefold {

// Each returns the first line of lanes.simd.cpp at which a lane is wrong, or 0.
struct LaneChecks {
  int (*arithmetic)();
  int (*shuffles)();
  int (*gathers)();
  int (*packing)();
  int (*shorts)();
  int (*staggering)();
};

}  // namespace edgefold
