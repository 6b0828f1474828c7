// Reading a row's samples on both sides of each block.
#pragma once

#include "orientation/kernels.hpp"
#include "simd/gathers.hpp"

namespace edgefold {
namespace {

// Calls use(read), where read(row, 0) gives the samples at a vector of places, and read(row, 1) the
// next ones.
template <class Use>
EDGEFOLD_INLINE auto with_samples(const std::int32_t* at, Use use) {
  if (at[kLanes - 1] - at[0] >= kLanes)
    return use([&](const float* row, int on) EDGEFOLD_IN_PLACE { return gather(row + on, at); });
  const Ints offsets = load(at) - at[0] - to_ints(lane_numbers());
  return use([&](const float* row, int on)
                 EDGEFOLD_IN_PLACE { return gather_near(row + at[0], offsets + on); });
}

}  // namespace
}  // namespace edgefold
