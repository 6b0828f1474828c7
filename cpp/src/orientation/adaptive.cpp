// The Kalman filter that the paper approximates. Level k has a sample every 2^(k + 1) px and holds
// the tensors of the gradient octaves up to k. Going up, each level is halved from the one below.
// Coming down, each measures the angle in its best octave and corrects its parent's estimate.
#include "orientation/adaptive.hpp"

#include "orientation/kalman.hpp"
#include "orientation/methods.hpp"
#include "orientation/tuning.hpp"

namespace edgefold::orientation::adaptive {
namespace {

constexpr GradientFilter kFilter = tuning::kAdaptiveFilter;
constexpr int kFilterTaps = 2 * radius_of(kFilter) + 1;
using tuning::kImageHalvingTaps, tuning::kTensorHalvingTaps;

struct Level {
  Plane tensors;  // a TensorRow for each octave, finest first
  Plane image;    // has no channel unless the next level takes a new octave from it
  int octaves() const { return tensors.layout.channels / TensorRow::channels; }
};

std::vector<Level> plan_levels(const Grid& pixels, int count) {
  std::vector<Level> levels(count);
  for (int k = 0; k < count; ++k) {
    const Grid grid = pixels.coarser(Index{2} << k);
    const bool feeds_octave = k + 1 < std::min(count, tuning::kGradientOctaves);
    levels[k].tensors.layout = {grid,
                                std::min(k + 1, tuning::kGradientOctaves) * TensorRow::channels};
    levels[k].image.layout = {grid, feeds_octave ? 1 : 0, std::numeric_limits<float>::quiet_NaN()};
  }
  return levels;
}

// Writes a row of a level.
using RowWriter = std::function<void(Index y)>;

// What a level is made from, which is twice as fine. Either may be null.
struct Finer {
  Rows tensors, image;
};

// Each holds `depth` rows.
Rows octave_of(const Rows& image, int depth) {
  const Window halving = binomial_window(kTensorHalvingTaps);
  return tensors(gradients(image, kFilter, halving.taps()), halving, depth);
}
Rows halved(const Rows& image, int depth) {
  return pooled(image, binomial_window(kImageHalvingTaps), depth);
}

RowWriter row_writer(const Level& level, const Finer& finer) {
  Rows old_octaves, new_octave, halved_image;
  if (finer.tensors) old_octaves = pooled(finer.tensors, binomial_window(kTensorHalvingTaps), 0);
  if (finer.image) new_octave = octave_of(finer.image, 0);
  if (level.image.layout.channels) halved_image = halved(finer.image, 0);
  const Index new_octave_at = old_octaves ? old_octaves->layout().row_size() : 0;
  return [=, &level](Index y) {
    if (old_octaves) old_octaves->write(y, level.tensors.row(y));
    if (halved_image) halved_image->write(y, level.image.row(y));
    if (new_octave) new_octave->write(y, level.tensors.row(y) + new_octave_at);
  };
}

// A row is halved as soon as those under it are written, while they are still in the cache. That
// leaves the rows that span two threads' bands, or the border, for afterwards.
void build(const std::vector<Level>& levels, const std::function<Finer()>& source, int threads) {
  constexpr Index kBeyond = (kTensorHalvingTaps + kFilterTaps) / 2 - 1;  // rows 2y and 2y + 1
  const int count = static_cast<int>(levels.size());
  const auto writer_of = [&](int k) {
    if (k == 0) return row_writer(levels[0], source());
    const Level& finer = levels[k - 1];
    return row_writer(levels[k], {finer.tensors.rows(),
                                  finer.image.layout.channels ? finer.image.rows() : nullptr});
  };
  const auto grid = [&](int k) { return levels[k].tensors.layout.grid; };
  std::vector<std::vector<char>> is_written;
  for (int k = 0; k < count; ++k) is_written.emplace_back(grid(k).height);

  for_bands(grid(0), threads, [&](Index first, Index end) {
    std::vector<RowWriter> writers;
    for (int k = 0; k < count; ++k) writers.push_back(writer_of(k));
    std::vector<Index> run(count);  // of rows that this band has written
    for (Index row = first; row < end; ++row) {
      for (Index k = 0, y = row; k < count; ++k, y = (y - kBeyond) / 2) {
        writers[k](y);
        is_written[k][y - grid(k).top] = true;
        if (++run[k] < 2 * kBeyond + 2 || (y - kBeyond) % 2 == 0) break;
      }
    }
  });
  for (int k = 1; k < count; ++k) {
    for_bands(grid(k), threads, [&](Index first, Index end) {
      const RowWriter write = writer_of(k);
      for (Index y = first; y < end; ++y)
        if (!is_written[k][y - grid(k).top]) write(y);
    });
  }
}

// One step of the filter.
Rows filtered(Rows windows, Octaves octaves, Rows parent, const Window& neighbourhood) {
  using Innovation = InnovationRow<2>;
  const auto& table = kernels<OrientationKernels>();
  const Grid grid = windows->grid();
  const Rows innovations =
      computed({grid, Innovation::channels}, neighbourhood.taps(), [=, &table](Index y, float* to) {
        write_prior<2>(parent, grid, y, to);
        table.innovate(windows->row(y), octaves, grid.width, grid.stride(), to);
      });
  const Rows local_means = pooled(innovations, neighbourhood, 1, Innovation::excess + 1);
  return computed({grid, EstimateRow::channels}, 2, [=, &table](Index y, float* to) {
    const float* means = local_means->row(y);
    table.update(innovations->row(y), means, grid.width, grid.stride(), to);
  });
}

// For level 1, what level_window is for level 0. Two halvings add 3.75 px^2, and nothing is
// interpolated.
Window coarse_window(int side) {
  return gaussian_window(std::max((side * side - 1) / 12.0 - 3.75, 0.0) / 16);
}

// The filter comes down as far as the level `finest`, which is 0 or 1. None below it is stored.
void measure_to(int finest, const Tile& tile, const Statistics& statistics, const Options& options,
                int threads, const Field& field) {
  const SquarePixels square(grid_of(tile), options.reductions);
  std::vector<Level> levels = plan_levels(square.grid(), options.levels);
  levels.erase(levels.begin(), levels.begin() + finest);
  std::vector<Plane*> stored;
  for (Level& level : levels) stored.insert(stored.end(), {&level.tensors, &level.image});
  const Workspace workspace(stored);

  const auto source = [&]() -> Finer {
    constexpr int kDepth = kFilterTaps + 1;
    if (finest == 0) return {{}, square.rows(tile, statistics, kDepth)};
    // The halved image runs ahead of the tensors, by the reach of its own gradients.
    const Rows pixels = square.rows(tile, statistics, 2 * kDepth);
    return {octave_of(pixels, kTensorHalvingTaps), halved(pixels, kDepth)};
  };
  build(levels, source, threads);

  const Window window = finest == 0 ? level_window(options.window) : coarse_window(options.window);
  const Window neighbourhood = gaussian_window(tuning::kExcessWindowVariance);
  const auto finest_samples = static_cast<float>(
      independent_samples(compose(binomial_window(kTensorHalvingTaps), window.weights), kFilter));
  for_bands(field.grid, threads, [&](Index first, Index end) {
    Rows windows, estimates;
    for (int k = options.levels - 1; k >= finest; --k) {
      const Level& level = levels[k - finest];
      // The field reads the last level's windows too, behind the filter.
      windows = pooled(level.tensors, window, k == finest ? neighbourhood.taps() / 2 + 2 : 1);
      const Octaves octaves{level.octaves(), std::ldexp(finest_samples, 2 * k),
                            most_precision(statistics)};
      estimates = filtered(windows, octaves, estimates, neighbourhood);
    }
    const Describer describer =
        described_at(field.grid, options.pitch(2 << finest), windows, estimates);
    write_rows(tile, statistics, options.step, describer, field, first, end);
  });
}

}  // namespace

void measure(const Tile& tile, const Statistics& statistics, const Options& options, int threads,
             const Field& field) {
  measure_to(0, tile, statistics, options, threads, field);
}

void measure_coarsely(const Tile& tile, const Statistics& statistics, const Options& options,
                      int threads, const Field& field) {
  measure_to(1, tile, statistics, options, threads, field);
}

// In samples of the top level: its window; the neighbourhoods of all levels, which halve in size;
// and the gradient, halving and interpolating filters.
Index halo(const Options& options) {
  const int neighbourhood = gaussian_window(tuning::kExcessWindowVariance).taps() / 2;
  return Index{level_window(options.window).taps() / 2 + 2 * neighbourhood + 6} << options.levels;
}

Samples samples(const Options& options) {
  // A cell's centre lies on a sample of level 0, half-way between two, or a quarter of the way.
  const float share = options.step % 2 || !options.is_square() ? 0.25f
                      : options.step % 4                       ? 0
                                                               : 0.5f;
  const auto interpolated = compose(level_window(options.window), {share, 1 - share});
  // The flank of a bell holds more samples than its weight says. Simulated at the image's border.
  constexpr double kPower = 0.55;
  return {independent_samples(compose(binomial_window(kTensorHalvingTaps), interpolated), kFilter),
          kPower};
}

}  // namespace edgefold::orientation::adaptive
