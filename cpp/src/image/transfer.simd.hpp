// A transfer curve between codes and light, both from 0 to 1.
#pragma once

#include "image/transfer.hpp"
#include "simd/gathers.hpp"
#include "simd/inverses.hpp"

namespace edgefold {
namespace {

// A minimax polynomial, good to 7e-6 of the codes, and to 2e-5 from white to a code of 1.5.
EDGEFOLD_INLINE Floats srgb_to_light(Floats code) {
  constexpr float kTerms[] = {0.162799845f, -0.448548542f, 0.705834934f,  -0.754917301f,
                              0.835444873f, 0.48860038f,   0.0351376811f, 0.000857215029f};
  const Floats x = at_most(1.5f, code);  // in this order, NaN stays
  Floats power = -0.0252025142f;
  EDGEFOLD_UNROLL(8)
  for (const float term : kTerms) power = fma(power, x, Floats(term));
  return select(code <= 0.04045f, code * (1 / 12.92f), power);
}

// A polynomial in a root, good to 2e-5 over its range and a little beyond.
EDGEFOLD_INLINE Floats light_to_srgb(Floats light) {
  const Floats r = sqrt(root(light));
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
