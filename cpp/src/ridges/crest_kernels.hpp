// The kernel that finds crests: pixels that are the brightest or darkest across a line.
#pragma once

#include <cstddef>
#include <cstdint>

#include "edges/candidates/block.hpp"
#include "ridges/records.hpp"

namespace edgefold::ridges {

// A crest is one of the linker's keys. Its heading is that of its normal, within half a turn, plus
// half a turn if it is dark. Its strength is its evidence, which is 0 if it is like a spot's.
inline constexpr int kFullStrength = 63;

struct CrestBlock {
  static constexpr int kReach = 3;  // px from a crest to the sides that it stands above
  static constexpr int kSmoothSize = (Block::kRows + 2 * kReach) * Block::kStride;
  static constexpr int kCellBits = 4, kCellStride = (Block::kColumns >> kCellBits) + 1,
                       kCellRows = (Block::kRows >> kCellBits) + 1;

  const float* pixels;  // at the block's first, in a Level
  std::ptrdiff_t stride;
  int rows, columns;
  bool bright, dark;  // which are wanted

  // The noise's variance is `variance` times the cell's factor, times growth[0] + growth[1] * level
  // where that is over 1. It counts as at least `least_variance`.
  float variance, growth[2], least_variance;
  const float* factors;     // for square cells, each at least 1
  int cell_top, cell_left;  // of the block's first pixel in the first cell
};

struct CrestKernels {
  // Writes the keys row by row, and returns how many. `smooth` has room for kSmoothSize, and the
  // other two for each pixel and a vector more.
  int (*find)(const CrestBlock& block, float* smooth, float* prominences, std::int32_t* keys);
};

}  // namespace edgefold::ridges
