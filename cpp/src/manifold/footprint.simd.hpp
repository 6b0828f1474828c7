// From a window in an image to a patch in whole vectors.
#pragma once

#include "manifold/footprint.hpp"
#include "simd/lanes.hpp"

namespace edgefold {
namespace {

EDGEFOLD_INLINE float total(Floats value) { return xsimd::reduce_add(value); }

// Whole vectors are copied, each run overwriting the excess of the one before. Padding is zero.
EDGEFOLD_INLINE void gather_patch(const float* corner, const Footprint& window, float* patch) {
  for (int r = 0; r < window.run_count; ++r) {
    const Run run = window.runs[r];
    store(patch, load(corner + run.offset));
    for (int i = kLanes; i < run.length; i += kLanes)
      store(patch + i, load(corner + run.offset + i));
    patch += run.length;
  }
  for (int i = 0; i < kMaxLanes; i += kLanes) store(patch + i, Floats(0));
}

}  // namespace
}  // namespace edgefold
