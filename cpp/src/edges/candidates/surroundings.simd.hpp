// The noise and the floor on contrast at each of a vector of candidates.
#pragma once

#include "edges/candidates/block_places.simd.hpp"
#include "edges/candidates/surroundings.hpp"
#include "simd/gathers.hpp"
#include "simd/inverses.hpp"

namespace edgefold {
namespace {

// A vector of pixels among the nodes.
struct Local {
  Indices first;  // of the floats of the node above and to the left
  Floats down, across;

  // `pixels` are indices in the block's planes, and every lane's must lie in the block.
  EDGEFOLD_INLINE void locate(const Surroundings& surroundings, Ints pixels) {
    constexpr float kPerPixel = 1.0f / Surroundings::kPitch;
    const auto [row, column] = row_and_column(pixels);
    const Floats y = (row + (0.5f - surroundings.top)) * kPerPixel,
                 x = (column + (0.5f - surroundings.left)) * kPerPixel;
    const Floats top = xsimd::floor(y), left = xsimd::floor(x);
    first = Indices(to_ints(2.0f * (top * Floats(Surroundings::kStride) + left)));
    down = y - top, across = x - left;
  }

  EDGEFOLD_INLINE Floats between(const Surroundings::Node* nodes) const {
    Floats at[4];
    gather_four(&nodes->value, first.of, at);
    const Floats upper = at[0] + across * (at[2] - at[0]), lower = at[1] + across * (at[3] - at[1]);
    return upper + down * (lower - upper);
  }

  EDGEFOLD_INLINE Floats floor(const Surroundings& surroundings) const {
    return surroundings.floors ? between(surroundings.floors) : surroundings.least_floor;
  }

  // `level` is the first plane's, smoothed, as a normalised stored value. `mix` has unit length.
  template <int kChannels>
  EDGEFOLD_INLINE Floats noise(const Surroundings& surroundings, Floats level,
                               const Floats (&mix)[kChannels]) const {
    Floats variance = surroundings.variances[0];
    if constexpr (kChannels > 1) {
      variance *= mix[0] * mix[0];
      for (int k = 1; k < kChannels; ++k) variance += surroundings.variances[k] * mix[k] * mix[k];
    }
    const Floats growth = at_least(surroundings.growth[0] + surroundings.growth[1] * level, 1);
    const Floats rounding = 1e-6f * level;  // to float, with a margin
    const Floats even = rough_root(at_least(variance * growth + rounding * rounding, 0));
    return surroundings.noise_factors ? even * between(surroundings.noise_factors) : even;
  }
};

}  // namespace
}  // namespace edgefold
