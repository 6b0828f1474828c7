// Pictures of every kind that the detector reads, cut into blocks, for the twins of its stages.
//
// Each twin starts from what the kernel before it wrote, so that no difference grows.
#pragma once

#include <functional>

#include "edges/candidates/peaks.hpp"
#include "tests/planes.hpp"

namespace edgefold::tests {

struct Picture {
  Index height, width;
  int channels = 1;
  bool bytes = false;   // or else doubles, of the same whole values
  bool flawed = false;  // with missing pixels, and unless it has a curve some wild ones
  Transfer transfer = {};
  float least_width = 0;
  bool chequered = false;  // with squares instead, and no noise, so that gradients tie
};

struct BlockCase {
  Block block;  // its pixels have been read
  Thresholds thresholds;
  const Transfer& transfer;
  const Planes& image;  // all of it, as the planes would hold it

  double pixel(int y, int x, int channel = 0) const {
    return image(block.top + y, block.left + x, channel);
  }
};

// Discs and bars of many blurs, clean on the left and noisy on the right.
void each_block(const Picture& picture, const std::function<void(BlockCase&)>& visit);
// Of every kind of picture, at small widths and at a size that has several blocks and batches.
void each_block(const std::function<void(BlockCase&)>& visit);
// Runs the kernels that find peaks, on a block that has been read.
void each_batch(BlockCase& scene, const std::function<void(const Peaks&, int count)>& visit);

// A pixel of a block, and the axes of a peak there.
struct Place {
  int y, x;
  bool steep = false;

  // `index` is of one of the block's own pixels.
  static Place of(int index, bool is_steep = false) {
    return {index / Block::kStride, index % Block::kStride, is_steep};
  }
  Place moved(int u, int v = 0) const { return {y + (steep ? u : v), x + (steep ? v : u), steep}; }
  int index() const { return y * Block::kStride + x; }
};

// A twin's decisions. Where one is close, the kernel's rounding may rightly take the other side.
struct Decisions {
  bool close = false;

  bool above(double value, double bound, double share = 3e-3) {
    close |= std::abs(value - bound) < share * std::abs(bound);
    return value > bound;
  }
  // Of so many, from 0 to 1.
  int bin(double place, int bins) {
    const double at = std::clamp(place * bins, 0.5, bins - 0.5);
    close |= std::abs(at - std::round(at)) < 1e-3;
    return static_cast<int>(at);
  }
};

}  // namespace edgefold::tests
