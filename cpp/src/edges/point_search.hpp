// Finds an octave's points, block by block on all the threads.
#pragma once

#include "edges/candidates/block_planes.hpp"
#include "edges/fit/block_fitter.hpp"
#include "edges/fit/edge_manifold.hpp"
#include "edges/octaves/coarse_image.hpp"
#include "edges/thresholds.hpp"

namespace edgefold {

class PointSearch {
 public:
  struct Job {
    const Tile& tile;
    const Statistics& statistics;
    const EdgeManifold& manifold;
    const DetectOptions& options;
    Octave fine, coarse;
    int threads;
  };

  // Finds those in `area`, and reduces the whole tile for find_coarse().
  void find_fine(const Job& job, const Area& area, PointStore& points);
  void find_coarse(const Job& job, PointStore& points);

  std::size_t bytes() const;

 private:
  struct Worker {
    BlockPlanes planes;
    SurroundingNodes nodes;
    BlockFitter fitter;
    PointTable points;
  };

  // Calls visit(number, block, worker) for each block, in parallel. Its pixels are yet to be read.
  template <class Visit>
  void for_each_block(const Job& job, const Octave& octave, const BlockGrid& grid, Visit visit);
  template <class Read>
  void find(const Job& job, const Octave& octave, const Area& area, Read read, PointStore& points);

  std::vector<Worker> workers_;  // one for each thread
  CoarseImage coarse_image_;
};

}  // namespace edgefold
