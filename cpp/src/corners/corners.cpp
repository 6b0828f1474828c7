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
constexpr Index kBandRows = 128, kLeastSide = 8;
// s2 is about a tenth of a sharp corner's contrast, so these are 4% of the range and 3 steps.
constexpr double kLeastShare = 0.004, kLeastSteps = 0.3, kLeastFloor = 1e-5;
// In the pixels of an octave: the least gap between corners, and how far a fit reads from its
// start.
constexpr int kSameCorner = 3, kFitReach = 19;

// Overexposure parts a chessboard's dark squares, and shake draws their corners out. A fine octave
// then sees two corners, and a crossing on a coarser one replaces those within this many px. Both
// faults spoil the fit of those two, so tips that fit exactly are truly apart.
constexpr double kParted = 8;

struct Fitted {
  Corner corner;
  bool is_crossing, is_exact;
  int reduction;

  bool is_near(double x, double y, double reach) const {
    return (corner.x - x) * (corner.x - x) + (corner.y - y) * (corner.y - y) < reach * reach;
  }
  bool replaces(const Fitted& other) const {
    return is_crossing && !other.is_crossing && !other.is_exact && reduction > other.reduction &&
           is_near(other.corner.x, other.corner.y, kParted);
  }
};

// The corners so far, by row.
class Found {
 public:
  bool has_crossing_near(double x, double y, double reach) const {
    return std::any_of(by_y_.lower_bound(y - reach), by_y_.upper_bound(y + reach), [&](auto& item) {
      return item.second.is_crossing && item.second.is_near(x, y, reach);
    });
  }

  void add_if_new(const Fitted& fitted) {
    const double x = fitted.corner.x, y = fitted.corner.y, reach = kSameCorner * fitted.reduction;
    const double rows = std::max(reach, kParted);
    const auto first = by_y_.lower_bound(y - rows), last = by_y_.upper_bound(y + rows);
    const auto is_rival = [&](const auto& item) {
      return item.second.is_near(x, y, reach) && !fitted.replaces(item.second);
    };
    if (std::any_of(first, last, is_rival)) return;
    for (auto item = first; item != last;)
      item = fitted.replaces(item->second) ? by_y_.erase(item) : std::next(item);
    by_y_.emplace(y, fitted);
  }

  std::vector<Corner> strongest_first() const {
    std::vector<Corner> all;
    for (const auto& item : by_y_) all.push_back(item.second.corner);
    std::stable_sort(all.begin(), all.end(),
                     [](const Corner& a, const Corner& b) { return a.strength > b.strength; });
    return all;
  }

 private:
  std::multimap<double, Fitted> by_y_;
};

// A corner this sharp and this clear was within reach of the finer octave, which saw a curve.
bool finer_octave_knew_better(const JunctionFit& fit, double strength, const Plane& plane) {
  constexpr double kSharp = 0.7, kClear = 2;
  return plane.octave().scale > 1 && !fit.is_crossing && fit.blur < kSharp &&
         strength > kClear * fit.noise;
}

Fitted in_image(const JunctionFit& fit, double strength, const Plane& plane, double gain) {
  const double variance = fit.blur * fit.blur - plane.octave().added_variance();
  const int reduction = plane.octave().scale;
  const double scale = reduction * std::sqrt(std::max(variance, 1.0 / 12));
  return {{plane.image_x(fit.x), plane.image_y(fit.y), scale, strength / gain},
          fit.is_crossing,
          fit.is_exact,
          reduction};
}

bool has_octave(const Tile& tile, int reduction) {
  const Octave octave(tile, reduction);
  return std::min(octave.height, octave.width) >= kLeastSide;
}

// The pixels that a fit on one octave can read, from a start at (x, y) within the image.
Tile surroundings(const Tile& image, double x, double y, int reduction) {
  const Index reach = kFitReach * reduction, column = std::lround(x), row = std::lround(y);
  return image.rows(row - reach, row + reach + 1).columns(column - reach, column + reach + 1);
}

Corner corner_near(const Tile& image, const Statistics& statistics, double x, double y) {
  constexpr Corner kNone{kMissing, kMissing, kMissing, kMissing};
  if (!(x >= -1 && x <= image.pixels.width && y >= -1 && y <= image.pixels.height)) return kNone;
  std::optional<Fitted> best;
  for (const int reduction : kReductions) {
    const Tile tile = surroundings(image, x, y, reduction);
    if (!has_octave(tile, reduction)) break;
    const Plane plane(tile, statistics, reduction, 1);
    const Index column = std::clamp<Index>(std::lround(plane.own_x(x)), 0, plane.width() - 1),
                row = std::clamp<Index>(std::lround(plane.own_y(y)), 0, plane.height() - 1);
    const auto fit = fit_junction(plane, column, row, Start::given);
    if (!fit || !(fit->is_crossing || !best)) continue;
    const double strength =
        strength_near(plane, std::lround(fit->x), std::lround(fit->y), kSameCorner);
    if (finer_octave_knew_better(*fit, strength, plane)) continue;
    const Fitted fitted = in_image(*fit, strength, plane, statistics.gain);
    if (!fitted.is_near(x, y, kSameCorner + fitted.corner.scale)) continue;
    if (!best || fitted.replaces(*best)) best = fitted;
    if (best->is_crossing) break;
  }
  return best ? best->corner : kNone;
}

}  // namespace

std::vector<Corner> find_corners(const Tile& image, const Statistics& statistics, int threads) {
  threads = thread_count(threads);
  const double floor = std::max(
      std::max(kLeastShare * statistics.range, kLeastSteps * statistics.step) * statistics.gain,
      kLeastFloor);
  Found found;
  // Fine to coarse: a coarser octave adds the corners that were too blurred or too faint so far.
  for (const int reduction : kReductions) {
    if (!has_octave(image, reduction)) break;
    const Plane plane(image, statistics, reduction, threads);
    const double reach = kSameCorner * reduction;

    std::vector<std::vector<Fitted>> bands(divide_up(plane.height(), kBandRows));
    parallel_for(bands.size(), threads, [&](Index band, int) {
      const Index first = band * kBandRows, rows = std::min(kBandRows, plane.height() - first);
      InterruptPoll poll;
      for (const Candidate& peak : find_candidates(plane, first, rows, floor)) {
        poll();
        if (found.has_crossing_near(plane.image_x(peak.x), plane.image_y(peak.y), reach)) continue;
        const auto fit = fit_junction(plane, peak.x, peak.y, Start::candidate);
        if (!fit || finer_octave_knew_better(*fit, peak.strength, plane)) continue;
        bands[band].push_back(in_image(*fit, peak.strength, plane, statistics.gain));
      }
    });
    for (const auto& band : bands) {
      for (const Fitted& fitted : band) stop_if_interrupted(), found.add_if_new(fitted);
    }
  }
  return found.strongest_first();
}

std::vector<Corner> refine_corners(const Tile& image, const Statistics& statistics,
                                   const Places& points, int threads) {
  std::vector<Corner> found(points.size());
  parallel_for(points.size(), thread_count(threads), [&](Index i, int) {
    found[i] = corner_near(image, statistics, points[i][0], points[i][1]);
  });
  return found;
}

}  // namespace edgefold::corners
