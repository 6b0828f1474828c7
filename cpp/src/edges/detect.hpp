// Sub-pixel edges of a tile.
#pragma once

#include "edges/octaves/soft_edges.hpp"
#include "edges/point_search.hpp"
#include "edges/tuning.hpp"

namespace edgefold {

// Keeps its working buffers between calls, and nothing else. One caller at a time.
class Detector {
 public:
  // Sides stop here: an image's so that a pixel's place is exact in a float, and a tile's so that a
  // Point can hold it.
  static constexpr Index kLongestSide = 1 << 20, kLongestTile = 1 << 15;

  // A point depends on the pixels within this many times `scale` of it: on the coarse octave, a
  // bridge and the strong run beyond it, then the window and the profile of the last point.
  static constexpr int kHalo = 96 * tuning::kSoftReduction;

  // `statistics` are the whole image's. Positions are in the whole image too, and within `wanted`.
  Edges detect(const Tile& tile, const Statistics& statistics, const EdgeManifold& manifold,
               const DetectOptions& options, const Bounds& wanted);

  std::size_t bytes() const;

 private:
  PointSearch search_;
  PointStore fine_points_, coarse_points_;
  Chains fine_chains_, coarse_chains_;
  SoftEdges soft_edges_;
};

}  // namespace edgefold
