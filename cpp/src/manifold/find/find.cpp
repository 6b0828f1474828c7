#include "manifold/find/find.hpp"

#include <utility>

#include "base/threads.hpp"
#include "image/local_noise.hpp"
#include "manifold/bands.hpp"
#include "manifold/find/once.hpp"
#include "manifold/find/score.hpp"

namespace edgefold {
namespace {

// Below this share of the image's range, rounding to float begins to look like structure.
constexpr double kLeastNoise = 1e-5;

// A faint feature's own window silences those on its flanks even if it just misses the least score.
constexpr double kRivalShare = 0.8;

// `gain` takes the image's units to those of the rows.
// A feature may lie in either band, so the noisier counts. Faint structure inflates `pixel`.
Scorer scorer_for(const Statistics& statistics, double gain, const CellPlanes& shape) {
  const NoiseBands& bands = statistics.noise_model.planes[0];
  const double least = std::max(kLeastNoise / statistics.gain, statistics.step / std::sqrt(12.0));
  return {gain * std::max({bands.gradient, bands.broad, least}),
          gain * std::max(std::min(bands.pixel, bands.gradient), least), shape.pixels,
          shape.components};
}

// Projects the windows that pass the sieve, a batch at a time.
class BandSearch {
 public:
  struct Job {
    const Feature& feature;
    const Sieve& sieve;
    const Lookalikes& lookalikes;
    const Statistics& statistics;
    const Statistics& reading;  // of the rows
    Scorer scorer;
    double min_score;
  };

  BandSearch(const Job& job, const Band& band, std::vector<Sighting>& found)
      : job_(job), band_(band), batch_(job.feature.manifold().tables), found_(found) {}

  void run(Index width) {
    const Index room = width + 2 * kMaxLanes;
    Buffer<float> memory;
    float* const floats = memory.reserve(3 * room);
    const WindowSums sums{floats, floats + room, floats + 2 * room};
    for (Index y = 0; y < band_.rows; ++y) {
      stop_if_interrupted();
      job_.sieve.sum_windows(band_.corner(y, 0), width, band_.window, sums);
      for (Index x = 0; x < width; ++x) {
        const float most = job_.sieve.most_energy(sums.seen[x]);
        if (job_.scorer.is_above_least_noise(job_.min_score, most))
          consider(y, x, sums.mean[x], sums.energy[x], most);
      }
    }
    judge();
  }

 private:
  struct Waiting {
    int y, x;
    double energy, noise_factor;
  };

  void consider(Index y, Index x, double mean, double energy, double most) {
    const Statistics &whole = job_.statistics, &reading = job_.reading;
    const double level = (mean / reading.gain + reading.offset - whole.offset) * whole.gain,
                 factor = noise_factor(whole, band_.top + y, x, level);
    if (!job_.scorer.could_reach(job_.min_score, energy, most, factor)) return;
    PatchBatch one = batch_;
    one.patches += count_ * batch_.pitch;
    kernels<ProjectionKernels>().gather(band_.corner(y, x), 1, band_.window, one);
    waiting_[count_++] = {static_cast<int>(band_.top + y), static_cast<int>(x), energy, factor};
    if (count_ == kBatchPatches) judge();
  }

  bool is_lookalike(int i, const Feature::Likeness& likeness) const {
    const Eigen::Map<const Eigen::RowVectorXf> patch(batch_.patches + i * batch_.pitch,
                                                     band_.window.pixels);
    if (job_.lookalikes.is_shading(patch, likeness.explained)) return true;
    Eigen::RowVectorXf fit =
        job_.feature.shape(batch_.cell[i], batch_.coordinates + i, kBatchPatches);
    return job_.lookalikes.is_straighter(patch, fit *= static_cast<float>(likeness.gain));
  }

  void judge() {
    const int count = std::exchange(count_, 0);
    if (count == 0) return;
    stop_if_interrupted();
    const Feature& feature = job_.feature;
    batch_.project(count);
    Feature::Likeness likeness[kBatchPatches] = {};
    for (int i = 0; i < count; ++i) {
      if (batch_.cell[i] >= 0 && batch_.norm[i] > 0)
        likeness[i] = feature.settle(batch_, i, waiting_[i].energy);
    }
    batch_.read_charts(count);
    for (int i = 0; i < count; ++i) {
      if (!(likeness[i].explained > 0)) continue;
      const Waiting& window = waiting_[i];
      const Scorer::Evidence evidence{window.energy, likeness[i].explained, likeness[i].overshoot,
                                      feature.distance_beyond_range(batch_, i, likeness[i]),
                                      window.noise_factor};
      const double score = job_.scorer.score(evidence);
      if (!(score >= job_.min_score) || is_lookalike(i, likeness[i])) continue;
      const double amplitude = feature.amplitude(batch_, i, likeness[i]) / job_.reading.gain;
      Sighting& sighting = found_.emplace_back();
      sighting.match = {window.x, window.y, amplitude, score, {}}, sighting.cell = batch_.cell[i];
      sighting.rank = job_.scorer.strict_score(evidence);
      sighting.match.parameters.resize(feature.labels());
      sighting.coordinates.resize(feature.manifold().pca.components());
      for (Index p = 0; p < feature.labels(); ++p)
        sighting.match.parameters[p] = batch_.parameter(i, p);
      for (std::size_t k = 0; k < sighting.coordinates.size(); ++k)
        sighting.coordinates[k] = batch_.coordinate(i, k);
    }
  }

  const Job& job_;
  const Band& band_;
  Projector batch_;
  Waiting waiting_[kBatchPatches];
  int count_ = 0;
  std::vector<Sighting>& found_;
};

}  // namespace

std::vector<ef::Match> Finder::find(const Tile& image, double min_score,
                                    std::optional<double> noise, int threads) const {
  Statistics statistics = measure_statistics(image);
  if (noise) statistics.dictate_noise(*noise);
  const Statistics reading = feature_.manifold().normalize ? statistics : Statistics{};
  const Scorer scorer = scorer_for(statistics, reading.gain, feature_.manifold().tables.planes());
  const BandSearch::Job job{
      feature_, sieve_, lookalikes_, statistics, reading, scorer, kRivalShare * min_score};

  std::vector<std::vector<Sighting>> found(divide_up(image.pixels.height, Band::kRows));
  for_each_band(image, reading, feature_.window(), threads, [&](const Band& band) {
    BandSearch(job, band, found[band.top / Band::kRows]).run(image.pixels.width);
  });
  std::vector<Sighting> all;
  for (auto& some : found) std::move(some.begin(), some.end(), std::back_inserter(all));
  std::vector<ef::Match> matches = each_once(all, feature_);
  while (!matches.empty() && matches.back().score < min_score) matches.pop_back();
  return matches;
}

}  // namespace edgefold
