#include "ridges/crests.hpp"

#include <mutex>
#include <stdexcept>

#include "base/threads.hpp"
#include "edges/thresholds.hpp"
#include "ridges/crest_kernels.hpp"
#include "ridges/tuning.hpp"

namespace edgefold::ridges {
namespace {

// All that does not depend on the place.
CrestBlock thresholds_of(const Level& level, const Statistics& statistics, const Options& options) {
  const Surroundings around = surroundings_of(statistics, {options.min_contrast}, level.scale);
  const float floor = around.least_floor *
                      (options.min_contrast ? tuning::kNoiseOfGivenFloor : tuning::kNoiseOfFloor);
  CrestBlock block{};
  block.bright = options.bright, block.dark = options.dark;
  block.variance = around.variances[0], block.least_variance = floor * floor;
  std::copy_n(around.growth, 2, block.growth);
  return block;
}

struct Scratch {
  static constexpr int kMost = Block::kRows * Block::kColumns + kMaxLanes;

  Scratch() {
    smooth.zeroed(CrestBlock::kSmoothSize), prominences.reserve(kMost), keys.reserve(kMost);
    std::fill(std::begin(factors), std::end(factors), 1.0f);
  }

  Buffer<float> smooth, prominences;
  Buffer<std::int32_t> keys;
  float factors[CrestBlock::kCellRows * CrestBlock::kCellStride];
};

// The cells are anchored to the whole image.
void sample_noise(const NoiseMap& map, const Level& level, const Area& area, CrestBlock& block,
                  float* factors) {
  constexpr int kSide = 1 << CrestBlock::kCellBits;
  const Index top = level.grid.top + area.top, left = level.grid.left + area.left;
  block.factors = factors, block.cell_top = top % kSide, block.cell_left = left % kSide;
  if (map.factors.empty()) return;
  const auto middle = [&](Index first, int cell) {
    return level.in_image((first / kSide + cell + 0.5) * kSide);
  };
  for (int y = 0; y < CrestBlock::kCellRows; ++y) {
    for (int x = 0; x < CrestBlock::kCellStride; ++x) {
      const float factor = map.at(middle(top, y), middle(left, x));
      *factors++ = factor * factor;
    }
  }
}

}  // namespace

Crests::Crests(const Level& level, const Statistics& statistics, const Options& options,
               Buffer<std::int32_t>& keys)
    : grid_(Area{0, 0, static_cast<int>(level.grid.height), static_cast<int>(level.grid.width)}),
      spans_(grid_.size()),
      keys_(keys) {
  const CrestBlock thresholds = thresholds_of(level, statistics, options);
  std::vector<std::optional<Scratch>> scratches(options.threads);
  std::mutex adding;
  parallel_for(grid_.size(), options.threads, [&](Index number, int thread) {
    Scratch& scratch = scratches[thread] ? *scratches[thread] : scratches[thread].emplace();
    const Area area = grid_[number];
    CrestBlock block = thresholds;
    block.pixels = level.row(area.top) + area.left, block.stride = level.stride;
    block.rows = area.rows, block.columns = area.columns;
    sample_noise(statistics.noise_model.map, level, area, block, scratch.factors);
    const int count = kernels<CrestKernels>().find(block, scratch.smooth.data(),
                                                   scratch.prominences.data(), scratch.keys.data());

    const std::lock_guard lock(adding);
    const int end = size_ + static_cast<int>(round_up(count, kMaxLanes));
    if (end > PointMap::kMostPoints)
      throw std::length_error("more than 33 million crests in one tile");
    std::copy_n(scratch.keys.data(), count, keys_.grow(end + kMaxLanes, size_) + size_);
    spans_[number] = {size_, count};
    size_ = end;
  });
}

}  // namespace edgefold::ridges
