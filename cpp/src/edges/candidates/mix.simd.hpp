// A candidate sees a block's planes as one, mixed along the colour of its own edge.
#pragma once

#include "edges/candidates/block.hpp"
#include "simd/gathers.hpp"

namespace edgefold {
namespace {

template <int kChannels>
struct Mix {
  Floats weights[kChannels];

  EDGEFOLD_INLINE Floats smooth(const Block& block, const std::int32_t* pixels) const {
    Floats sum = weights[0] * gather(block.smooth, pixels);
    for (int k = 1; k < kChannels; ++k)
      sum += weights[k] * gather(block.smooth + k * Block::kPlane, pixels);
    return sum;
  }
};

}  // namespace
}  // namespace edgefold
