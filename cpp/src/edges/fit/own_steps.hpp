// The caller's own manifold of steps, which takes the clean cells' place for each peak that it
// covers.
#pragma once

#include <vector>

#include "edges/fit/own_kernels.hpp"
#include "image/row_reader.hpp"
#include "manifold/manifold.hpp"

namespace edgefold {

// Threads may share one.
class OwnSteps {
 public:
  // Where a block's pixels came from. A window may be larger than a block's halo, and a coarse
  // block has none of full size, so they are read again.
  struct Source {
    const Tile& tile;
    const Statistics& statistics;
    const Transfer& transfer;
    const Octave& octave;
  };

  // The manifold must normalise, and outlive this.
  OwnSteps(const Manifold& manifold, const Rows<bool>& window, StepLabels labels);
  OwnSteps(const OwnSteps&) = delete;

  // Projects the window around each fit, and replaces the fit. It stays if the manifold does not
  // cover its width, if that window is incomplete, or if the answer is far from it.
  // Of the `hopeful` peaks, only those whose fits stay remain listed. Returns how many.
  int measure(const Source& source, const Block& block, const Peaks& peaks, int count, Fits& fits,
              Hopefuls& hopefuls, int hopeful) const;

 private:
  const Manifold& manifold_;
  Rows<bool> window_;
  std::vector<float> x_, y_, position_noise_, curvature_noise_;
  std::vector<SearchTable> sectors_;
  OwnTable table_;
};

}  // namespace edgefold
