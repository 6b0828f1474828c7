// An even sample of an image's blocks.
#pragma once

#include <optional>
#include <vector>

#include "image/sample_kernels.hpp"
#include "image/tile.hpp"

namespace edgefold {

using Blocks = std::vector<BlockMeasures>;

// A block starts at each pairing of a top and a left, in the whole image.
struct Places {
  std::vector<Index> tops, lefts;
};

struct Sample {
  // For luma, or for each opponent plane, the blocks that vary: empty expanses say nothing.
  Blocks planes[3];
  double lowest = std::numeric_limits<double>::infinity(), highest = -lowest;  // stored values

  // Measures the blocks at `places`, which `tile` must hold.
  void add(const Tile& tile, const Places& places, bool opponents);
  // Samples of an image's parts add up, in any order, to the sample of the whole.
  void merge(const Sample& other);
  bool is_enough() const;
};

// Ever denser places, to be tried in turn until a sample is enough. There are none after the round
// that covers the image. They depend on the shape alone, so parts can be sampled far apart.
std::optional<Places> sample_places(Index height, Index width, int round);

Sample take_sample(const Tile& image, bool opponents);

}  // namespace edgefold
