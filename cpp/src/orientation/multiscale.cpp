// The paper's method: a Gaussian pyramid of gradients, the SVD of each block on each level, and a
// weighted mean of each block's angle with its parent's, from coarse to fine.
#include "orientation/methods.hpp"
#include "orientation/tuning.hpp"

namespace edgefold::orientation::multiscale {
namespace {

constexpr GradientFilter kFilter = tuning::kPaperFilter;
constexpr int kHalvingTaps = tuning::kGradientHalvingTaps;

// Unequal pixels have a block at every square one, between which the field's are interpolated.
int block_step(const Options& options) { return options.is_square() ? options.step : 1; }

// Without a parent, the estimate is the level's own measurement.
Rows fused(Rows blocks, Rows parent, bool by_energy) {
  const Grid grid = blocks->grid();
  return computed({grid, EstimateRow::channels}, 2, [=](Index y, float* to) {
    if (parent) {
      enlarge_row(*parent, grid, y, to);
    } else {
      std::fill_n(to - kMaxLanes, EstimateRow::channels * grid.stride(), 0.0f);
    }
    kernels<OrientationKernels>().fuse(blocks->row(y), by_energy, grid.width, grid.stride(), to);
  });
}

}  // namespace

void measure(const Tile& tile, const Statistics& statistics, const Options& options, int threads,
             const Field& field) {
  const Window block = block_window(options.window, block_step(options));
  const SquarePixels square(grid_of(tile), options.reductions);
  const Window halving = binomial_window(kHalvingTaps);

  // Level 0 is cheaper to compute twice than to store.
  std::vector<Plane> pyramid(options.levels);
  std::vector<Plane*> stored;
  for (int level = 1; level < options.levels; ++level) {
    pyramid[level].layout = {square.grid().coarser(Index{1} << level), GradientRow::channels};
    stored.push_back(&pyramid[level]);
  }
  const Workspace workspace(stored);
  const auto gradients_on = [&](int level, int depth) {
    return level == 0 ? gradients(square.rows(tile, statistics, 3), kFilter, depth)
                      : pyramid[level].rows();
  };

  for (int level = 1; level < options.levels; ++level) {
    for_bands(pyramid[level].layout.grid, threads, [&](Index first, Index end) {
      const Rows halved = pooled(gradients_on(level - 1, kHalvingTaps), halving, 0);
      for (Index y = first; y < end; ++y) halved->write(y, pyramid[level].row(y));
    });
  }

  const auto describer = [&] {
    if (options.levels == 1 && options.step == 1 && options.window == kUsualBlock &&
        options.is_square()) {
      return usual_blocks(gradients_on(0, kUsualBlock));
    }
    Rows blocks, estimates;
    for (int level = options.levels - 1; level >= 0; --level) {
      blocks = tensors(gradients_on(level, block.taps()), block, 2);
      estimates =
          options.levels == 1 ? blocks : fused(blocks, estimates, options.method == Method::wilson);
    }
    return options.is_square() ? described(blocks, estimates)
                               : described_at(field.grid, options.pitch(1), blocks, estimates);
  };
  for_bands(field.grid, threads, [&](Index first, Index end) {
    write_rows(tile, statistics, options.step, describer(), field, first, end);
  });
}

// In px of the top level: half a block, two blocks' steps for interpolation, and the filters.
Index halo(const Options& options) {
  const Index half_block = options.window / 2 + 1;
  if (options.levels == 1) return half_block + radius_of(kFilter);
  return (half_block + 2 * block_step(options) + 2) << (options.levels - 1);
}

Samples samples(const Options& options) {
  return {independent_samples(block_window(options.window, block_step(options)).weights, kFilter),
          1};
}

}  // namespace edgefold::orientation::multiscale
