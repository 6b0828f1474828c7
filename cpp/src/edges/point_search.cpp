#include "edges/point_search.hpp"

#include "base/threads.hpp"
#include "edges/chains/polarity.hpp"
#include "edges/fit/own_steps.hpp"

namespace edgefold {

template <class Visit>
void PointSearch::for_each_block(const Job& job, const Octave& octave, const BlockGrid& grid,
                                 Visit visit) {
  const int threads = std::clamp(grid.size(), 1, job.threads), channels = job.tile.pixels.colours();
  workers_.resize(std::max<std::size_t>(threads, workers_.size()));
  parallel_for(grid.size(), threads, [&](Index number, int thread) {
    Worker& worker = workers_[thread];
    Block block = worker.planes.for_area(grid[number], octave, channels);
    visit(static_cast<int>(number), block, worker);
  });
}

template <class Read>
void PointSearch::find(const Job& job, const Octave& octave, const Area& area, Read read,
                       PointStore& points) {
  const bool colour = job.tile.pixels.colours() > 1;
  const Thresholds thresholds = choose_thresholds(job.statistics, job.options, octave.scale);
  points.reset(area, colour);
  for_each_block(job, octave, points.grid(), [&](int number, Block& block, Worker& worker) {
    if (!read(worker.planes, block)) return;
    const Thresholds local =
        worker.nodes.survey(block, thresholds, job.statistics.noise_model.map, octave.scale);
    const auto own = [&](const Peaks& peaks, int count, Fits& fits, Hopefuls& hopefuls,
                         int hopeful) {
      return job.options.own_steps->measure(
          {job.tile, job.statistics, job.options.transfer, octave}, block, peaks, count, fits,
          hopefuls, hopeful);
    };
    const auto fit = [&](PointTable& to, int first) {
      return worker.fitter.fit(block, job.manifold, local, to, first,
                               job.options.own_steps ? std::ref(own) : BlockFitter::OwnStage());
    };
    points.add(number, std::ref(fit), job.threads > 1 ? &worker.points : nullptr);
  });
  if (colour) agree_on_polarity(points);
}

void PointSearch::find_fine(const Job& job, const Area& area, PointStore& points) {
  const auto read = [&](BlockPlanes& planes, Block& block) {
    const bool shown =
        planes.read(job.tile, job.statistics, job.fine.scale, {true, job.options.transfer}, block);
    shown ? coarse_image_.reduce(block) : coarse_image_.mark_missing(block);
    return shown;
  };
  coarse_image_.reset(job.coarse, job.tile.pixels.colours());
  find(job, job.fine, area, read, points);
  for (const Area& rest : parts_around(area, area_of(job.fine))) {
    for_each_block(job, job.fine, BlockGrid(rest),
                   [&](int, Block& block, Worker& worker) { read(worker.planes, block); });
  }
}

void PointSearch::find_coarse(const Job& job, PointStore& points) {
  const auto read = [&](BlockPlanes&, Block& block) {
    return coarse_image_.read_block(block), true;
  };
  find(job, job.coarse, area_of(job.coarse), read, points);
}

std::size_t PointSearch::bytes() const {
  std::size_t total = coarse_image_.bytes();
  for (const Worker& worker : workers_)
    total += worker.planes.bytes() + worker.fitter.bytes() + worker.points.bytes();
  return total;
}

}  // namespace edgefold
