// The noise and the floor on contrast at each of a vector of candidates.
#pragma once

#include "edges/candidates/block_places.simd.hpp"
#include "edges/candidates/surroundings.hpp"
#include "simd/gathers.hpp"

namespace edgefold {
namespace {

struct Local {
  Floats floor, noise_factor;

  // `pixels` are indices in the block's planes, and every lane's must lie in the block.
  EDGEFOLD_INLINE Local(const Surroundings& surroundings, Ints pixels)
      : floor(surroundings.least_floor), noise_factor(1) {
    if (!surroundings.nodes) return;
    constexpr float kPerPixel = 1.0f / Surroundings::kPitch;
    const auto [row, column] = row_and_column(pixels);
    const Floats y = (row + (0.5f - surroundings.top)) * kPerPixel,
                 x = (column + (0.5f - surroundings.left)) * kPerPixel;
    const Floats top = xsimd::floor(y), left = xsimd::floor(x);
    const Indices first(to_ints(2.0f * (top * Floats(Surroundings::kStride) + left)));
    Floats nodes[8];  // two above and two below
    gather_four<2>(&surroundings.nodes->floor, first.of, nodes, 2 * Surroundings::kStride);
    const auto between = [&](const Floats* at) EDGEFOLD_IN_PLACE {
      const Floats upper = at[0] + (x - left) * (at[2] - at[0]),
                   lower = at[4] + (x - left) * (at[6] - at[4]);
      return upper + (y - top) * (lower - upper);
    };
    floor = between(nodes), noise_factor = between(nodes + 1);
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
    return noise_factor * sqrt(at_least(variance * growth + rounding * rounding, 0));
  }
};

}  // namespace
}  // namespace edgefold
