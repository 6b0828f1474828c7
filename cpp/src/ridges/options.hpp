// What a caller asks of ridges.
#pragma once

#include <cmath>
#include <optional>

#include "image/transfer.hpp"

namespace edgefold::ridges {

struct Options {
  bool bright = true, dark = true;
  double least_width = 0, most_width = HUGE_VAL;  // px
  std::optional<double> blur;                     // px, if it is known
  std::optional<double> min_contrast;             // in the image's units
  Transfer transfer = {};
  int threads = 0;
};

}  // namespace edgefold::ridges
