// A Point's 16-bit fields as the numbers that they stand for.
#pragma once

#include <cmath>

#include "edges/chains/chain_kernels.hpp"

namespace edgefold::tests {

struct PlainPoint {
  double x, y, direction, width, contrast, position_std, misfit, curvature, curvature_std;
  double direction_slope, shift_slope;
  bool steep;

  explicit PlainPoint(const Point& point)
      : x(std::ldexp(point.x, -Point::kFractionBits)),
        y(std::ldexp(point.y, -Point::kFractionBits)),
        direction(point.direction),
        width(point.width),
        contrast(point.contrast),
        position_std(magnitude(point.position_std)),
        misfit(magnitude(point.misfit)),
        curvature(point.curvature * 0x1p-15),
        curvature_std(magnitude(point.curvature_std)),
        direction_slope((point.direction_slope & ~1) * 0x1p-9),
        shift_slope(point.shift_slope * 0x1p-9),
        steep(point.direction_slope & 1) {}

  static double magnitude(int bits) {
    return std::ldexp(1 + bits % 2048 / 2048.0, bits / 2048 - 20);
  }
};

}  // namespace edgefold::tests
