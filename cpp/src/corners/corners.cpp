#include "corners/corners.hpp"

#include <map>

#include "base/buffer.hpp"
#include "base/threads.hpp"
#include "corners/candidates.hpp"
#include "corners/junction_fit.hpp"
#include "image/row_reader.hpp"

namespace edgefold::corners {
namespace {

constexpr int kReductions[] = {1, 2, 4, 8};
constexpr Index kBandRows = 64, kLeastSide = 8;
// s2 is about a tenth of a sharp corner's contrast, so these are 4% of the range and 3 steps.
constexpr double kLeastShare = 0.004, kLeastSteps = 0.3, kLeastFloor = 1e-5;
constexpr double kSameCorner = 3;  // in the pixels of an octave

// The corners so far, by row.
class Found {
 public:
  bool any_near(double x, double y, double reach) const {
    return std::any_of(by_y_.lower_bound(y - reach), by_y_.upper_bound(y + reach), [&](auto& item) {
      const double dx = item.second.x - x, dy = item.second.y - y;
      return dx * dx + dy * dy < reach * reach;
    });
  }

  void add_if_new(const Corner& corner, double reach) {
    if (!any_near(corner.x, corner.y, reach)) by_y_.emplace(corner.y, corner);
  }

  std::vector<Corner> strongest_first() const {
    std::vector<Corner> all;
    for (const auto& item : by_y_) all.push_back(item.second);
    std::stable_sort(all.begin(), all.end(),
                     [](const Corner& a, const Corner& b) { return a.strength > b.strength; });
    return all;
  }

 private:
  std::multimap<double, Corner> by_y_;
};

Plane read_plane(const Tile& image, const Statistics& statistics, const Octave& octave,
                 Buffer<float>& memory, int threads) {
  const image::Layout layout{{0, 0, octave.height, octave.width}, 1, kMissing};
  const image::Plane pixels{layout, memory.reserve(layout.size())};
  parallel_for(divide_up(octave.height, kBandRows), threads, [&](Index band, int) {
    RowReader reader(image, statistics, octave.scale);
    const Index end = std::min((band + 1) * kBandRows, octave.height);
    for (Index y = band * kBandRows; y < end; ++y) {
      reader.read(y, pixels.row(y));
      layout.fill_margins(pixels.row(y));
    }
  });
  const NoiseModel& model = statistics.noise_model;
  const double noise = model.typical * model.planes[0].on_octave(octave.scale) * statistics.gain;
  return {pixels, octave.height, octave.width, noise};
}

// A corner this sharp and this clear was within reach of the finer octave, which saw a curve.
bool finer_octave_knew_better(const JunctionFit& fit, const Candidate& peak, const Plane& plane) {
  constexpr double kSharp = 0.7, kClear = 2;
  return fit.blur < kSharp && peak.strength > kClear * plane.noise;
}

}  // namespace

std::vector<Corner> find_corners(const Tile& image, const Statistics& statistics, int threads) {
  threads = thread_count(threads);
  const double floor = std::max(
      std::max(kLeastShare * statistics.range, kLeastSteps * statistics.step) * statistics.gain,
      kLeastFloor);
  Found found;
  Buffer<float> memory;
  // Fine to coarse: a coarser octave adds the corners that were too blurred or too faint so far.
  for (const int reduction : kReductions) {
    const Octave octave(image, reduction);
    if (std::min(octave.height, octave.width) < kLeastSide) break;
    const Plane plane = read_plane(image, statistics, octave, memory, threads);
    const auto full_size = [&](double at) { return reduction * at + (reduction - 1) / 2.0; };
    const double reach = kSameCorner * reduction;

    std::vector<std::vector<Corner>> bands(divide_up(plane.height, kBandRows));
    parallel_for(bands.size(), threads, [&](Index band, int) {
      const Index first = band * kBandRows, rows = std::min(kBandRows, plane.height - first);
      for (const Candidate& peak : find_candidates(plane, first, rows, floor)) {
        stop_if_interrupted();
        if (found.any_near(full_size(peak.x), full_size(peak.y), reach)) continue;
        const auto fit = fit_junction(plane, peak.x, peak.y);
        if (!fit || (reduction > 1 && finer_octave_knew_better(*fit, peak, plane))) continue;
        const double variance = fit->blur * fit->blur - octave.added_variance();
        const double scale = reduction * std::sqrt(std::max(variance, 1.0 / 12));
        bands[band].push_back(
            {full_size(fit->x), full_size(fit->y), scale, peak.strength / statistics.gain});
      }
    });
    for (const auto& band : bands) {
      for (const Corner& corner : band) stop_if_interrupted(), found.add_if_new(corner, reach);
    }
  }
  return found.strongest_first();
}

}  // namespace edgefold::corners
