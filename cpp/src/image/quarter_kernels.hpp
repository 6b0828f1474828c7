// The pyramid's step of four, for a block that is already in the cache: tent_window(4) both ways.
#pragma once

#include <cstddef>
#include <cstdint>

namespace edgefold {

// Each writes `rows` by `columns` reduced pixels. The first begins at `corner`, and they read two
// pixels beyond on every side, and up to four vectors more along a row.
struct QuarterKernels {
  static constexpr int kMostRows = 32, kMostColumns = 64;

  void (*of_floats)(const float* corner, std::ptrdiff_t from_stride, int rows, int columns,
                    float* to, std::ptrdiff_t stride);

  // For values up to 255, it gives the very result of the floats (value - zero) * step.
  void (*of_bytes)(const std::uint16_t* corner, std::ptrdiff_t from_stride, float zero, float step,
                   int rows, int columns, float* to, std::ptrdiff_t stride);
};

}  // namespace edgefold
