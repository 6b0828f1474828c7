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

// The fine points that can affect those wanted: the chains of the points on a soft edge beside
// them. The cuts go between coarse pixels.
Area fine_area_for(const Bounds& wanted, const Octave& fine) {
  constexpr int kCoarse = tuning::kSoftReduction, kHalo = Detector::kHalo / kCoarse + 8 * kCoarse;
  const auto cut = [&](double place, int halo) {
    return static_cast<int>(
               std::clamp<double>(place / fine.scale + halo, 0, 2 * Detector::kLongestSide)) /
           kCoarse * kCoarse;
  };
  const int top = cut(wanted.top, -kHalo), left = cut(wanted.left, -kHalo);
  return common_part(area_of(fine),
                     {top, left, cut(wanted.bottom, kHalo) - top, cut(wanted.right, kHalo) - left});
}

Edges filled_in(const Trace& trace, const FillIn& others, const Tile& tile) {
  const FillIn points(trace, tile);
  Edges edges(points.size() + others.size());
  points.write(edges.columns());
  others.write(edges.from(points.size()));
  return edges;
}

}  // namespace

template <class Visit>
void Detector::for_each_block(const BlockGrid& grid, const Octave& octave, int channels,
                              int threads, Visit visit) {
  threads = std::clamp(grid.size(), 1, threads);
  workers_.resize(std::max<std::size_t>(threads, workers_.size()));
  parallel_for(grid.size(), threads, [&](Index number, int thread) {
    Worker& worker = workers_[thread];
    visit(static_cast<int>(number), worker.planes.for_area(grid[number], octave, channels), worker);
  });
}

Edges Detector::detect(const Tile& tile, const Statistics& statistics, const StepManifold& manifold,
                       const DetectOptions& options, const Bounds& wanted) {
  if (std::max(tile.pixels.height, tile.pixels.width) > kLongestTile ||
      std::max(tile.top, tile.left) > kLongestSide) {
    throw std::length_error("the tile is too long");
  }
  const Octave fine(tile, options.scale), coarse(tile, tuning::kSoftReduction * options.scale);
  const Units units = units_of(fine, statistics);
  const int threads = thread_count(options.threads), channels = tile.pixels.colours();
  const auto read_fine = [&](const Block& block) {
    read_block(tile, statistics, fine.scale, {true, options.srgb_white}, block);
    coarse_image_.reduce(block);
  };
  const auto find_points = [&](const Octave& octave, const Area& area, PointStore& points,
                               const auto& read) {
    const Thresholds thresholds = choose_thresholds(statistics, options, octave.scale);
    points.reset(area, channels > 1);
    for_each_block(points.grid(), octave, channels, threads,
                   [&](int number, const Block& block, Worker& worker) {
                     read(block);
                     const auto fit = [&](PointTable& to, int first) {
                       return worker.fitter.fit(block, manifold.table(), thresholds, to, first);
                     };
                     points.add(number, std::ref(fit), threads > 1 ? &worker.points : nullptr);
                   });
    if (channels > 1) agree_on_polarity(points);
  };

  const Area near = fine_area_for(wanted, fine);
  coarse_image_.reset(coarse, channels);
  find_points(fine, near, fine_.points, read_fine);
  for (const Area& far : parts_around(near, area_of(fine))) {
    for_each_block(BlockGrid(far), fine, channels, threads,
                   [&](int, const Block& block, Worker&) { read_fine(block); });
  }
  find_points(coarse, area_of(coarse), coarse_.points,
              [&](const Block& block) { coarse_image_.read_block(block); });

  coarse_.chains.link(coarse_.points, threads);
  coarse_.chains.follow();
  Trace soft = coarse_.chains.trace(coarse_units_of(coarse, statistics, units));
  fine_.chains.link(fine_.points, threads, [&] { soft_edges_.prepare(soft, coarse, units); });
  fine_.chains.follow([&](Path& path) { soft_edges_.meet(fine_.points, path); });
  SoftEdges::report_each_once(soft, fine_.chains);

  const FillIn soft_points(soft, tile);
  Edges edges = fine.scale == 1 ? fine_.chains.finish(units, &soft_points)
                                : filled_in(fine_.chains.trace(units), soft_points, tile);
  edges.crop(wanted);
  return edges;
}

std::size_t Detector::bytes() const {
  std::size_t total = coarse_image_.bytes() + soft_edges_.bytes();
  for (const Level* level : {&fine_, &coarse_})
    total += level->points.bytes() + level->chains.bytes();
  for (const Worker& worker : workers_)
    total += worker.planes.bytes() + worker.fitter.bytes() + worker.points.bytes();
  return total;
}

}  // namespace edgefold
