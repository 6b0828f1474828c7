// Under a transfer curve the planes hold light, while thresholds and contrast stay in stored units.
#pragma once

#include "image/pixel_kernels.hpp"
#include "image/transfer.simd.hpp"

namespace edgefold {
namespace {

// One channel's light, from the opponent planes.
template <int kChannels>
EDGEFOLD_INLINE Floats light_of(int colour, const Floats (&planes)[kChannels]) {
  Floats light = planes[0];
  EDGEFOLD_UNROLL(3)
  for (int k = 1; k < kChannels; ++k) light += kOpponentColours[k][colour] * planes[k];
  return light;
}

// The two sides of an edge: the extremes of each channel's light at some places across it.
template <int kChannels>
struct Sides {
  Floats low[kChannels], high[kChannels];

  // `change` is the gradient. A thin line has one of its sides only that near the edge.
  EDGEFOLD_INLINE Sides(const Floats (&level)[kChannels], const Floats (&change)[kChannels]) {
    EDGEFOLD_UNROLL(3)
    for (int colour = 0; colour < kChannels; ++colour) {
      const Floats middle = light_of(colour, level), step = abs(light_of(colour, change));
      low[colour] = middle - step, high[colour] = middle + step;
    }
  }

  // NaN changes nothing.
  EDGEFOLD_INLINE void add(const Floats (&planes)[kChannels]) {
    EDGEFOLD_UNROLL(3)
    for (int colour = 0; colour < kChannels; ++colour) {
      const Floats light = light_of(colour, planes);
      low[colour] = at_most(light, low[colour]), high[colour] = at_least(light, high[colour]);
    }
  }

  // A step goes on beyond the outermost places, which are `z` of its standard deviations from it.
  // The normal distribution's tails are Lin's (Applied Statistics 38, 1989).
  EDGEFOLD_INLINE void extend(Floats z) {
    const Floats tails = quick_exp2(-z * (1.034f + 0.6f * z)),
                 share = rough_ratio(0.5f * tails, 1.0f - tails);
    EDGEFOLD_UNROLL(3)
    for (int colour = 0; colour < kChannels; ++colour) {
      const Floats more = share * (high[colour] - low[colour]);
      low[colour] = max(low[colour] - more, min(low[colour], Floats(0))), high[colour] += more;
    }
  }
};

// Codes for each unit of light across an edge: the chord of the curve between its two sides.
template <int kChannels>
EDGEFOLD_INLINE Floats codes_per_light(const Curve& curve, const Sides<kChannels>& sides) {
  const auto& [low, high] = sides;
  Floats codes = 0, light = 0;
  EDGEFOLD_UNROLL(3)
  for (int colour = 0; colour < kChannels; ++colour) {
    const Floats step = to_code(curve, high[colour]) - to_code(curve, low[colour]);
    codes += step * step;
    light += (high[colour] - low[colour]) * (high[colour] - low[colour]);
  }
  return clamp(rough_root(rough_ratio(codes, light)), curve.least_slope, curve.most_slope);
}

// The square of that at the most, for a step of this `size` and colour that passes through `level`.
// The curve is steepest on the dark side.
template <int kChannels>
EDGEFOLD_INLINE Floats most_squared_codes(const Curve& curve, const Floats (&level)[kChannels],
                                          const Floats (&mix)[kChannels], Floats size) {
  Floats sum = 0;
  EDGEFOLD_UNROLL(3)
  for (int colour = 0; colour < kChannels; ++colour) {
    const Floats share = light_of(colour, mix),
                 dark = light_of(colour, level) - 0.5f * size * abs(share);
    sum += share * share * crude_power(clamp(dark, curve.darkest, 1), -Curve::kSpreadPower);
  }
  return sum * (1 / (kChannels * curve.spread));
}

// The least squared change of light, where the light is `level`, that can make a squared change of
// `least` in codes.
struct LeastEnergy {
  Floats at_white, darkest;

  EDGEFOLD_INLINE LeastEnergy(const Curve& curve, Floats least)
      : at_white(least * curve.spread), darkest(curve.darkest) {}
  EDGEFOLD_INLINE Floats at(Floats level) const {
    return at_white * crude_power(clamp(level, darkest, 1), Curve::kSpreadPower);
  }
};

}  // namespace
}  // namespace edgefold
