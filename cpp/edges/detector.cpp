#include "edges/detector.hpp"

#include <stdexcept>

#include "edges/polarity.hpp"
#include "image/parallel.hpp"

namespace edgefold {
namespace {

Units units_of(const Octave& octave, const Statistics& statistics) {
  const double centre = (octave.scale - 1) / 2.0;
  return {octave.scale * octave.left + centre, octave.scale * octave.top + centre,
          static_cast<float>(octave.scale), static_cast<float>(std::min(1 / statistics.gain, 1e38)),
          static_cast<float>(1.0 / 12 + octave.added_variance())};
}

// Reducing in two stages adds the variances of both.
Units coarse_units_of(const Octave& octave, const Statistics& statistics, const Units& fine) {
  constexpr float kScale = tuning::kSoftReduction, kTentVariance = kScale * kScale / 6 + 1.0f / 12;
  Units units = units_of(octave, statistics);
  units.sharp_variance = (fine.sharp_variance + kTentVariance) / (kScale * kScale);
  return units;
}

}  // namespace

Edges Detector::detect(const Tile& tile, const Statistics& statistics, const StepManifold& manifold,
                       const DetectOptions& options) {
  if (std::max(tile.pixels.height, tile.pixels.width) > kLongestTile ||
      std::max(tile.top, tile.left) > kLongestSide) {
    throw std::length_error("the tile is too long");
  }
  const Octave fine(tile, options.scale), coarse(tile, tuning::kSoftReduction * options.scale);
  const Units units = units_of(fine, statistics);
  const int threads = thread_count(options.threads), channels = tile.pixels.colours();
  const auto find_points = [&](const Octave& octave, PointStore& points, const auto& read) {
    fit_blocks(octave, channels, manifold.table(),
               choose_thresholds(statistics, options, octave.scale), threads, read, points);
    if (channels > 1) agree_on_polarity(points);
  };

  coarse_image_.reset(coarse, channels);
  find_points(fine, fine_.points, [&](const Block& block) {
    read_block(tile, statistics, fine.scale, {true, options.srgb_white}, block);
    coarse_image_.reduce(block);
  });
  find_points(coarse, coarse_.points, [&](const Block& block) { coarse_image_.read_block(block); });

  coarse_.chains.follow(coarse_.points, threads);
  Trace soft = coarse_.chains.trace(coarse_units_of(coarse, statistics, units));
  soft_edges_.prepare(soft, coarse, units);
  fine_.chains.follow(fine_.points, threads,
                      [&](Path& path) { soft_edges_.meet(fine_.points, path); });
  SoftEdges::report_each_once(soft, fine_.chains);

  const FillIn soft_points(soft, tile);
  Edges edges;
  if (fine.scale == 1) {
    edges = fine_.chains.finish(units, soft_points.size());
  } else {
    const Trace trace = fine_.chains.trace(units);
    const FillIn points(trace, tile);
    edges = Edges(points.size() + soft_points.size());
    points.write(edges.columns());
  }
  soft_points.write(edges.from(edges.size() - soft_points.size()));
  return edges;
}

void Detector::fit_blocks(const Octave& octave, int channels, const StepTable& table,
                          const Thresholds& thresholds, int threads,
                          const std::function<void(const Block&)>& read, PointStore& points) {
  points.reset(octave);
  threads = std::clamp(points.grid().size(), 1, threads);
  workers_.resize(std::max<std::size_t>(threads, workers_.size()));
  parallel_for(points.grid().size(), threads, [&](Index number, int thread) {
    auto& [planes, fitter] = workers_[thread];
    const Block block = planes.for_area(points.grid()[number], octave, channels);
    read(block);
    points.add(number, fitter.fit(block, table, thresholds));
  });
}

std::size_t Detector::bytes() const {
  std::size_t total = coarse_image_.bytes() + soft_edges_.bytes();
  for (const Level* level : {&fine_, &coarse_})
    total += level->points.bytes() + level->chains.bytes();
  for (const Worker& worker : workers_) total += worker.planes.bytes() + worker.fitter.bytes();
  return total;
}

}  // namespace edgefold
