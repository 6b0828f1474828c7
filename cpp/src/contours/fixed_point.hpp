// Places as whole numbers, from one of an image's points.
#pragma once

#include <cmath>
#include <cstdint>
#include <stdexcept>

#include "contours/join_kernels.hpp"

namespace edgefold {

inline constexpr const char* kNotOfOneImage =
    "contours need finite points of one image, with directions in (-pi, pi]";

inline std::int32_t to_fixed(double offset) {
  constexpr double kLongestSide = 1 << 21;
  if (!(std::abs(offset) < kLongestSide)) throw std::invalid_argument(kNotOfOneImage);
  return static_cast<std::int32_t>(offset * kPerPixel);
}

}  // namespace edgefold
