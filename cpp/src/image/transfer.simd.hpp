// A transfer curve between codes and light, both from 0 to 1.
#pragma once

#include "image/transfer.hpp"
#include "simd/gathers.hpp"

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

// As Transfer's scalar functions do it. `root` is from 0 to 1 over the table.
EDGEFOLD_INLINE Floats look_up(const float* table, Floats root, Floats sign) {
  const Floats place = select(root > 2.0f, Floats(2), root) * float{Curve::kSegments};
  const Floats knot = floor(clamp(place, 0, Curve::kSegments - 1));
  const Indices at(to_ints(knot));
  const Floats low = gather(table, at.of), high = gather(table + 1, at.of);
  return copysign(low + (place - knot) * (high - low), sign);
}

EDGEFOLD_INLINE Floats to_light(const Curve& curve, Floats code) {
  return curve.is_srgb ? srgb_to_light(code) : look_up(curve.light, sqrt(abs(code)), code);
}

EDGEFOLD_INLINE Floats to_code(const Curve& curve, Floats light) {
  return curve.is_srgb ? light_to_srgb(light) : look_up(curve.code, sqrt(sqrt(abs(light))), light);
}

}  // namespace
}  // namespace edgefold
