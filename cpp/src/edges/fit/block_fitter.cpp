#include "edges/fit/block_fitter.hpp"

#include "simd/dispatch.hpp"

namespace edgefold {

int BlockFitter::fit(Block block, const StepTable& table, const Thresholds& thresholds,
                     PointTable& points, int first) {
  tables_.reserve(kTables * kTableSize);
  const auto& peaks = kernels<PeakKernels>();
  const auto& fits = kernels<FitKernels>();
  const Columns candidates = table_number(0);
  int found = 0;
  peaks.smooth(block);
  for (int row = 0; row < block.rows;) {
    int count = peaks.find(block, row, thresholds, candidates);
    show("found", candidates, count);
    count = peaks.describe(block, thresholds, candidates, count);
    show("described", candidates, count);
    fit_steps(block, table, count, 0);
    show("fitted", candidates, count);
    fits.separate(block, candidates, count, table_number(1));
    show("separated", candidates, count);
    found += fits.settle(block, candidates, count, thresholds,
                         points.extend(first + found, count + kMaxLanes, block.channels > 1));
  }
  return found;
}

// Each stage hands the next only the candidates that it needs.
void BlockFitter::fit_steps(const Block& block, const StepTable& table, int count, int round) {
  const auto& fits = kernels<FitKernels>();
  const Columns candidates = table_number(2 * round), hopeful = table_number(2 * round + 1);
  fits.project(block, table, candidates, count);
  if (round == 0) show("projected", candidates, count);
  const int hopeful_count = fits.hopeful.take(candidates, count, hopeful);
  if (hopeful_count == 0) return;

  fits.read_charts(table, round == 0 ? tuning::kFirstFitCaution : 0, hopeful, hopeful_count);
  if (round == 0) show("charted", hopeful, hopeful_count);
  if (round < tuning::kRefits) {
    const Columns doubtful = table_number(2 * round + 2);
    fit_steps(block, table, fits.doubtful.take(hopeful, hopeful_count, doubtful), round + 1);
    fits.doubtful.give_back(doubtful, hopeful, hopeful_count);
  }
  fits.hopeful.give_back(hopeful, candidates, count);
}

}  // namespace edgefold
