// Under a transfer curve the planes hold light, while thresholds and contrast stay in stored units.
#pragma once

#include "edges/candidates/block.hpp"
#include "image/pixel_kernels.hpp"
#include "image/transfer.simd.hpp"
#include "simd/gathers.hpp"

namespace edgefold {
namespace {

// Codes for each unit of light across an edge: the chord of the curve between its two sides.
// They are the extremes within `soft` px of the pixel `at`, along the stride `u`.
template <int kChannels>
Floats codes_per_light(const Curve& curve, const Block& block, Ints at, Ints u, Floats soft) {
  Floats low[kChannels], high[kChannels];
  for (int k = 0; k < kChannels; ++k) low[k] = 1e9f, high[k] = -1e9f;
  const Ints far = u * to_ints(floor(clamp(soft, 2, 6)));
  const Indices places[] = {Indices(at - far), Indices(at + u - far), Indices(at - u),
                            Indices(at + u),   Indices(at + far - u), Indices(at + far)};
  for (const Indices& place : places) {
    Floats planes[kChannels];
    gather_rows(block.pixels, place.of, planes, [](int k) { return k * Block::kPlane; });
    EDGEFOLD_UNROLL(3)
    for (int colour = 0; colour < kChannels; ++colour) {
      Floats light = planes[0];
      for (int k = 1; k < kChannels; ++k) light += kOpponentColours[k][colour] * planes[k];
      low[colour] = at_most(light, low[colour]);
      high[colour] = at_least(light, high[colour]);
    }
  }
  Floats codes = 0, light = 0;
  EDGEFOLD_UNROLL(3)
  for (int colour = 0; colour < kChannels; ++colour) {
    const Floats step = to_code(curve, high[colour]) - to_code(curve, low[colour]);
    codes += step * step;
    light += (high[colour] - low[colour]) * (high[colour] - low[colour]);
  }
  return clamp(sqrt(codes / light), curve.least_slope, curve.most_slope);
}

// The least squared gradient of light, where the light is `level`, that can make a squared gradient
// of `least` in codes, give or take its colour.
struct LeastEnergy {
  float at_white, darkest;

  EDGEFOLD_INLINE LeastEnergy(const Curve& curve, float least)
      : at_white(least * curve.spread), darkest(curve.darkest) {}
  EDGEFOLD_INLINE Floats at(Floats level) const { return at_white * clamp(level, darkest, 1); }
};

}  // namespace
}  // namespace edgefold
