// The sRGB curve (IEC 61966-2-1) between codes and light, both from 0 to 1.
#pragma once

#include "simd/lanes.hpp"

namespace edgefold {
namespace {

// Each power is a polynomial in a root, fitted to 2e-5 over its range and a little beyond.
EDGEFOLD_INLINE Floats srgb_to_light(Floats code) {
  const Floats base = (select(code > 1.5f, Floats(1.5f), code) + 0.055f) * (1 / 1.055f),
               r = sqrt(base);
  const Floats power =
      0.03802821f +
      r * (1.31533251f +
           r * (-0.72823992f + r * (0.63505594f + r * (-0.33689484f + r * (0.07671288f)))));
  return select(code <= 0.04045f, code * (1 / 12.92f), base * base * power);
}

EDGEFOLD_INLINE Floats light_to_srgb(Floats light) {
  const Floats r = sqrt(sqrt(light));
  const Floats power =
      -0.00657296f +
      r * (0.15943093f +
           r * (1.16724768f + r * (-0.50599351f + r * (0.23876792f + r * (-0.05287507f)))));
  return select(light <= 0.0031308f, light * 12.92f, 1.055f * power - 0.055f);
}

}  // namespace
}  // namespace edgefold
