// For the tangents of a few points, where the library's sine would cost more than all else.
#pragma once

#include "image/tile.hpp"

namespace edgefold {

// Good to 0.001 from -pi to pi.
inline float rough_sin(float angle) {
  const float parabola = angle * (1.2732395f - 0.4052847f * std::abs(angle));
  return parabola * (0.775f + 0.225f * std::abs(parabola));
}
inline float rough_cos(float angle) { return rough_sin(float{kHalfTurn / 2} - std::abs(angle)); }

}  // namespace edgefold
