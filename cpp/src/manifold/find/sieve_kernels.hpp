// The energy of every window in a row, and how much of it some filters see.
#pragma once

#include <cstddef>

#include "manifold/footprint.hpp"

namespace edgefold {

inline constexpr int kSieveGroup = 4;  // filters that share each load of the pixels

// One for each window, and NaN for one with a missing pixel.
struct WindowSums {
  float* mean;
  float* energy;  // about that mean
  float* seen;    // the sum of the filters' squared responses
};

struct SieveKernels {
  // `filters` are groups x pixels x kSieveGroup, and each sums to 0. It reads and writes up to two
  // vectors past `count`.
  void (*sum_windows)(const float* image, std::ptrdiff_t count, const Footprint& window,
                      const float* filters, int groups, WindowSums sums);
};

}  // namespace edgefold
