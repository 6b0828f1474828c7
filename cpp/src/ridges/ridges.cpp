#include "ridges/ridges.hpp"

#include <utility>

#include "base/threads.hpp"
#include "edges/thresholds.hpp"
#include "ridges/follow.hpp"
#include "ridges/octaves.hpp"
#include "ridges/settle_kernels.hpp"
#include "ridges/tuning.hpp"
#include "simd/dispatch.hpp"

namespace edgefold::ridges {
namespace {

constexpr std::size_t kMostKeptBytes = 64 << 20;

// The octaves from `first` up to `end` see the widths that are wanted, allowing for their blur.
struct Span {
  int first = 0, end = 1;

  explicit Span(const Options& options) {
    const auto widest = [](int octave) { return tuning::kHandOverExtent * (1 << octave); };
    while (first + 1 < tuning::kOctaves && widest(first) < options.least_width) ++first;
    for (end = first + 1; end < tuning::kOctaves && widest(end - 1) < 2 * options.most_width;)
      ++end;
  }
};

void measure_lines(const BarJob& job, const Sites& octave, const Surroundings& floors) {
  const auto& table = kernels<SettleKernels>();
  const Options& options = job.options;
  const auto in_octave = [&](double width) {
    return static_cast<float>(std::min(width / job.level.scale, 1e30));
  };
  const Settling settling{static_cast<int>(job.level.grid.height),
                          static_cast<int>(job.level.grid.width),
                          job.level.own_variance(),
                          options.blur.has_value(),
                          floors.least_floor,
                          in_octave(options.least_width),
                          in_octave(options.most_width),
                          floors.share_of_range * floors.strong_over_floor,
                          octave.level().pixels,
                          static_cast<int>(octave.level().stride),
                          job.level.scale};
  std::vector<Buffer<float>> memories(options.threads);
  parallel_for(static_cast<Index>(octave.groups().size()), options.threads,
               [&](Index group, int thread) {
                 const auto [first, count] = octave.groups()[group];
                 const SiteColumns sites = octave.columns(first);
                 const Fits fits = fits_in(memories[thread], count);
                 table.start_course(sites, count, fits);
                 for (int pass = 0; pass < (options.blur ? 2 : 1); ++pass) {
                   measure_bars(job, sites, count, pass > 0, fits);
                   table.settle_course(sites, count, fits, settling);
                 }
                 table.settle_figures(sites, count, fits, settling);
               });
}

}  // namespace

Points find_ridges(const Tile& tile, const Statistics& statistics, const ProjectionTables& manifold,
                   Options options, const Bounds& wanted) {
  options.threads = thread_count(options.threads);
  const Span span(options);

  thread_local Buffers kept;
  Buffers buffers = std::exchange(kept, {});

  // Noise is known in stored values, and blur is symmetric in light.
  const Levels stored(tile, statistics, {}, span.end, options.threads, buffers.stored);
  std::optional<Levels> light;
  if (!options.transfer.is_linear())
    light.emplace(tile, statistics, options.transfer, span.end, options.threads, buffers.light);
  const Surroundings floors = surroundings_of(statistics, {options.min_contrast}, 1);

  std::vector<Sites> octaves;
  for (int k = span.first; k < span.end; ++k) {
    const Crests crests(stored[k], statistics, options, buffers.keys);
    octaves.push_back(follow_lines(stored[k], crests, options.threads, buffers, buffers.sites[k]));
    measure_lines({(light ? *light : stored)[k], manifold, options, statistics.gain},
                  octaves.back(), floors);
  }
  report_each_once(octaves, buffers);
  Points points = points_of(octaves, tile, statistics.gain, wanted);
  if (buffers.bytes() <= kMostKeptBytes) kept = std::move(buffers);
  return points;
}

}  // namespace edgefold::ridges
