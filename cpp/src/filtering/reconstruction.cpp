#include "filtering/reconstruction.hpp"

#include "base/threads.hpp"
#include "filtering/flats.hpp"
#include "manifold/window.hpp"

namespace edgefold::filtering {
namespace {

// Windows this wide overlap enough at every second pixel, for a quarter of the work.
constexpr Index kSparseSide = 7;

}  // namespace

void reconstruct(const Tile& tile, const NoiseProfile& profile, const LocalPca& pca,
                 const Rows<bool>& window, bool normalised, int threads, const Result& result) {
  const Source source{tile, profile.statistics[0], profile.turned};
  const FlatTable table(pca, normalised, profile.statistics[0]);
  const Flats& flats = table.flats();
  const Index above = window.rows() - 1, before = window.cols() - 1;
  const Index margin = std::max(above, before) + kFillDepth;
  const int step = std::min(window.rows(), window.cols()) >= kSparseSide ? 2 : 1;

  for_blocks(result.grid, margin, thread_count(threads), [&](const Grid& block, Scratch& scratch) {
    const Grid area = grown(block, margin);
    const Plane original = source.read(area, Beyond::mirrored, scratch);
    const Plane pixels = with_holes_filled(original, scratch);
    const Plane sums = scratch.plane(area, source.planes()),
                weights = scratch.plane(area, source.planes());
    const Index size = pixels.layout.size();
    std::fill_n(sums.memory, size, 0.0f), std::fill_n(weights.memory, size, 0.0f);

    const WindowRuns runs(window, pixels.layout.row_size());
    const Footprint footprint = runs.footprint();
    const Index room =
        2 * footprint.padded + flats.padded_cells + flats.padded_directions + kMaxLanes;
    float* const spare = scratch.plane({0, 0, 1, room}, 1).row(0);

    for (int k = 0; k < source.planes(); ++k) {
      const auto variance = static_cast<float>(std::pow(profile.spectra[k].finest, 2));
      for (Index row = 0; row < block.height + above && variance > 0; row += step) {
        stop_if_interrupted();
        const Index shift = row / step % step;  // staggered rows cover more evenly
        const Index y = block.top - above + row, x = block.left - before + shift;
        kernels<ShrinkKernels>().shrink(
            at(pixels, y, x, k), divide_up(block.width + before - shift, step), step, footprint,
            flats, variance, spare, at(sums, y, x, k), at(weights, y, x, k));
      }
    }
    for (Index i = 0; i < size; ++i)
      sums.memory[i] = pixels.memory[i] + sums.memory[i] / std::max(weights.memory[i], 1e-20f);
    apply_changes(source, original, sums, block, result, scratch);
  });
}

}  // namespace edgefold::filtering
