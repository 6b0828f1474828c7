// From a block to its points: all the work that reads pixels.
#pragma once

#include "edges/fit/edge_manifold.hpp"
#include "edges/point_store.hpp"

namespace edgefold {

// One for each thread. It keeps its buffers from block to block and from image to image.
class BlockFitter {
 public:
  // May replace a batch's fits, and strike those from the hopefuls. Returns how many remain.
  using OwnStage = std::function<int(const Peaks& peaks, int count, Fits& fits, Hopefuls& hopefuls,
                                     int hopeful)>;

  // Writes the points from row `first` on, in raster order of their peaks, and returns how many.
  int fit(Block block, const EdgeManifold& manifold, const Thresholds& thresholds,
          PointTable& points, int first, const OwnStage& own);

  std::size_t bytes() const { return batch_.bytes(); }

 private:
  struct Batch {
    Maxima maxima;
    Peaks peaks;
    Fits fits;
    Hopefuls hopefuls;
  };

  Buffer<Batch> batch_;
};

}  // namespace edgefold
