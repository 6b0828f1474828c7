#include "edges/fit/block_fitter.hpp"

#include "edges/tuning.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {

int BlockFitter::fit(Block block, const EdgeManifold& manifold, const Thresholds& thresholds,
                     PointTable& points, int first, const OwnStage& own) {
  const auto& gradient = kernels<PeakKernels>();
  const auto& cells = kernels<FitKernels>();
  auto& [maxima, peaks, fits, hopefuls] = *(batch_.data() ? batch_.data() : batch_.zeroed(1));

  // The own stage shares a batch out by direction, and small shares leave its vectors part empty.
  const int size = own ? kLargestBatch : kBatch;
  gradient.smooth(block);
  int found = 0;
  for (int row = 0; row < block.rows;) {
    int count = gradient.find(block, row, size, thresholds, maxima);
    count = gradient.describe(block, thresholds, maxima, count, peaks);

    int clean = cells.measure(block, manifold.real(), thresholds, peaks, count, fits, hopefuls);
    if (own) clean = own(peaks, count, fits, hopefuls, clean);
    for (int round = 1; clean > 0; ++round) {
      clean = cells.polish(block, manifold.clean(), thresholds, peaks, hopefuls, clean,
                           round == tuning::kCleanRounds, fits);
    }
    found += cells.settle(block, thresholds, peaks, fits, count,
                          points.extend(first + found, count + kMaxLanes, block.channels > 1));
  }
  return found;
}

}  // namespace edgefold
