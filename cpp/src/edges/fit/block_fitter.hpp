// From a block to its points: all the work that reads pixels.
#pragma once

#include <functional>

#include "edges/point_store.hpp"
#include "edges/tuning.hpp"

namespace edgefold {

// One for each thread. It keeps its buffers from block to block and from image to image.
class BlockFitter {
 public:
  // Writes the points from row `first` on, in raster order of their peaks, and returns how many.
  int fit(Block block, const StepTable& table, const Thresholds& thresholds, PointTable& points,
          int first);

  std::size_t bytes() const { return tables_.bytes(); }

  // If set, it sees each batch of candidates after each stage.
  std::function<void(const char* stage, Columns candidates, int count)> watch;

 private:
  static constexpr int kTables = 2 * tuning::kRefits + 2;
  static constexpr int kTableSize = candidate::kColumns * Columns::kStride;

  Columns table_number(int number) const { return {tables_.data() + number * kTableSize}; }
  void show(const char* stage, Columns candidates, int count) const {
    if (watch) watch(stage, candidates, count);
  }
  void fit_steps(const Block& block, const StepTable& table, int count, int round);

  Buffer<float> tables_;  // the candidates, then ever smaller subsets of them
};

}  // namespace edgefold
