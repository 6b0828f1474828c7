#include "edges/detect.hpp"

#include <stdexcept>

#include "base/threads.hpp"
#include "image/mask.hpp"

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
  constexpr int kCoarse = tuning::kSoftReduction,
                kHalo = Detector::kHalo / kCoarse + (2 * tuning::kHandOverLinks + 3) * kCoarse;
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

Edges Detector::detect(const Tile& given, const Statistics& statistics,
                       const EdgeManifold& manifold, const DetectOptions& options,
                       const Bounds& wanted) {
  if (std::max(given.pixels.height, given.pixels.width) > kLongestTile ||
      std::max(given.top, given.left) > kLongestSide) {
    throw std::length_error("the tile is too long");
  }
  // Soft edges are drawn out to a border that is nearer than this.
  const Tile tile = shown_part(given, 4 * tuning::kSoftReduction * options.scale);
  const Octave fine(tile, options.scale), coarse(tile, tuning::kSoftReduction * options.scale);
  const Units units = units_of(fine, statistics);
  const int threads = thread_count(options.threads);
  const PointSearch::Job job{tile, statistics, manifold, options, fine, coarse, threads};

  // Peaks of the gradient, each measured on the manifold; see fit/block_fitter.cpp.
  search_.find_fine(job, fine_area_for(wanted, fine), fine_points_);
  search_.find_coarse(job, coarse_points_);

  // Soft edges: link the coarse points, keep the strong runs, and refine each by its neighbours.
  coarse_chains_.link(coarse_points_, threads);
  coarse_chains_.follow();
  Trace soft = coarse_chains_.trace(coarse_units_of(coarse, statistics, units));

  // The same for the fine points, and then one octave reports each edge that both have seen.
  fine_chains_.link(fine_points_, threads, [&] { soft_edges_.prepare(soft, coarse, units); });
  fine_chains_.follow([&](Path& path) { soft_edges_.meet(fine_points_, path); });
  SoftEdges::report_each_once(soft, fine_chains_);

  // One point for each row or column of the image that an edge crosses.
  const FillIn soft_points(soft, tile);
  Edges edges = fine.scale == 1 ? fine_chains_.finish(units, &soft_points)
                                : filled_in(fine_chains_.trace(units), soft_points, tile);
  edges.crop(wanted);
  return edges;
}

std::size_t Detector::bytes() const {
  return search_.bytes() + fine_points_.bytes() + coarse_points_.bytes() + fine_chains_.bytes() +
         coarse_chains_.bytes() + soft_edges_.bytes();
}

}  // namespace edgefold
