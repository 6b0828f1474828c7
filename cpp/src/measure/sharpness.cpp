// Edges vote, each by its steepness and how well a lone step fits it. The image is halved until
// they fit the detector's window.
#include "measure/sharpness.hpp"

#include <utility>

#include "edges/whole_image.hpp"
#include "measure/fit.hpp"
#include "measure/luma.hpp"
#include "measure/refit.hpp"

namespace edgefold::measure {
namespace {

constexpr Index kRim = 3;  // px; a point nearer to missing pixels has only part of its window

// Blocking, banding and ringing are sharp but faint. Edges must pass these floors on contrast.
constexpr double kLeastShare = 0.08;  // of the image's range
constexpr double kLeastSigmas = 5;    // the steepest cells of pure noise hold chance edges
constexpr double kLeastSteps = 5;     // of quantisation
// Below this many steps they may still be JPEG's, and yield to clearly stronger, softer edges.
constexpr double kSureSteps = 24, kClearlyStronger = 1.5;
// Of the brightness. Levels further apart are a drawing's, not rounding's.
constexpr double kCoarsestStep = 1.0 / 64;

constexpr std::size_t kFewestVoters = 8;  // fewer are a speck
constexpr std::size_t kMostVoters = 200;  // the outline of a subject 50 px across
constexpr std::size_t kRefitted = 32;
constexpr double kPoorMisfit =
    0.1;  // residual over contrast; likelier a line or texture than a step
constexpr double kWidestBlur = 2.6;   // px of a level; softer edges overflow the detector's window
constexpr Index kSmallestLevel = 12;  // px

double square(double value) { return value * value; }

// The image at one size.
struct Level {
  explicit Level(const Tile& image) : tile(image), statistics(measure_statistics(image)) {}

  // The original's stored value is zero() + unit() * a normalised value of this level.
  double zero() const { return stored_zero + stored_unit * statistics.offset; }
  double unit() const { return stored_unit / statistics.gain; }
  double noise() const { return stored_unit * statistics.noise; }  // in the original's units

  bool halve() {
    if (std::min(tile.pixels.height, tile.pixels.width) < 2 * kSmallestLevel) return false;
    pixels = reduced_luma(tile, statistics, 2);
    stored_zero = zero(), stored_unit = unit(), reduction *= 2;
    tile = pixels.tile();
    statistics = measure_statistics(tile);
    return true;
  }

  // Takes out the variance that halving with [1 3 3 1] / 8 adds beyond the wider pixel's.
  double full_size_blur(double variance) const {
    return std::sqrt(std::max(variance * square(reduction) - (square(reduction) - 1) / 6, 0.0));
  }

  Tile tile;
  Statistics statistics;
  Luma pixels;  // behind `tile`, once it is no longer the original
  int reduction = 1;
  double stored_zero = 0, stored_unit = 1;  // as zero() and unit(), for this level's stored values
};

// Integers have a step even where, as in a blank JPEG, clean patches pass for a drawing.
double rounding_step(PixelType type, const Statistics& statistics) {
  const bool is_float = type == PixelType::f32 || type == PixelType::f64;
  return std::min(std::max(statistics.step, is_float ? 0.0 : 1.0),
                  kCoarsestStep * (std::abs(statistics.offset) + statistics.range));
}

bool is_clear_of_rims(const ef::EdgePoint& point, const Luma& luma) {
  const Index x = std::lrint(point.x), y = std::lrint(point.y);
  return luma.has(y - kRim, x - kRim) && luma.has(y - kRim, x + kRim) &&
         luma.has(y + kRim, x - kRim) && luma.has(y + kRim, x + kRim);
}

// A scene's own edges can be softer than the camera makes them, but never sharper, so the steepest
// say most. Adding to the blur keeps chance errors in a small one from choosing the voters.
double weight_of(const ef::EdgePoint& p, double noise) {
  const double variance = square(p.blur) + 4,
               excess = std::max(square(p.residual) - square(noise), 0.0);
  return square(p.contrast / variance / (square(kPoorMisfit) + excess / square(p.contrast))) /
         std::sqrt(variance);
}

void keep_heaviest(ef::Edges& edges, const Luma& luma) {
  std::vector<std::pair<double, std::size_t>> ranks;
  for (std::size_t i = 0; i < edges.points.size(); ++i) {
    const ef::EdgePoint& p = edges.points[i];
    if (is_clear_of_rims(p, luma)) ranks.emplace_back(-weight_of(p, edges.noise), i);
  }
  const auto last = ranks.begin() + std::min(ranks.size(), kMostVoters);
  std::partial_sort(ranks.begin(), last, ranks.end());
  std::vector<ef::EdgePoint> kept;
  for (auto rank = ranks.begin(); rank != last; ++rank) kept.push_back(edges.points[rank->second]);
  edges.points = std::move(kept);
}

// The weighted median of `blur_of` every `stride`th voter.
template <class BlurOf>
double vote(const ef::Edges& voters, std::size_t stride, BlurOf blur_of) {
  std::vector<std::pair<double, double>> votes;
  double total = 0;
  for (std::size_t i = 0; i < voters.points.size(); i += stride) {
    const ef::EdgePoint& p = voters.points[i];
    total += votes.emplace_back(blur_of(p), weight_of(p, voters.noise)).second;
  }
  std::sort(votes.begin(), votes.end());
  double counted = 0;
  for (const auto& [blur, weight] : votes) {
    if ((counted += weight) >= total / 2) return blur;
  }
  return votes.back().first;
}

double own_blur(const ef::EdgePoint& p) { return p.blur; }

// What fitting again adds to the variance. That is slow, so a sample of the voters must do.
double hidden_variance(const ef::Edges& voters, const Refitter& refitter) {
  const std::size_t stride = (voters.points.size() + kRefitted - 1) / kRefitted;
  const auto refitted = [&](const ef::EdgePoint& p) { return refitter.blur_at(p); };
  return square(vote(voters, stride, refitted)) - square(vote(voters, stride, own_blur));
}

double median_contrast(const ef::Edges& voters) {
  std::vector<double> contrasts;
  for (const ef::EdgePoint& p : voters.points) contrasts.push_back(p.contrast);
  return median(contrasts);
}

}  // namespace

ef::Sharpness sharpness(const Tile& image, const EdgeManifold& manifold, const Transfer& transfer,
                        int threads) {
  Level level(image);
  const double white = transfer.white();
  const double step = rounding_step(image.pixels.type, level.statistics);
  const double floor = std::max(kLeastShare * level.statistics.range, kLeastSteps * step);

  Detector detector;
  ef::DetectOptions options;
  options.threads = threads;
  ef::Sharpness result{std::nan(""), 0};
  double to_beat = 0, hidden = 0;
  bool fits = true;  // whether the last voters did
  do {
    Luma luma = steepest_cells(level.tile, level.statistics);
    if (!transfer.is_linear()) {  // the curve needs codes, here from 0 to 1
      const auto gain = static_cast<float>(level.unit() / white);
      const auto black = static_cast<float>(level.zero() / white);
      for (float& value : luma.values) value = value * gain + black;
    }
    const double unit = transfer.is_linear() ? level.unit() : white;  // luma's, in stored values
    options.noise = level.noise() / unit;
    options.min_contrast = std::max(floor, kLeastSigmas * level.noise()) / unit;
    ef::Edges voters =
        detect_whole(luma.tile(), manifold, options, transfer.with_white(1), detector);
    keep_heaviest(voters, luma);
    if (voters.points.size() < kFewestVoters) continue;

    const double contrast = unit * median_contrast(voters);
    if (contrast < to_beat) continue;
    const double blur = vote(voters, 1, own_blur);
    // Halving rounds the knee of a clipped edge, so the first level that sees it knows best.
    if (fits) {
      const Refitter refitter(luma, transfer.with_white(1), level.reduction > 1);
      hidden = square(level.reduction) * hidden_variance(voters, refitter);
    }
    result = {level.full_size_blur(square(blur) + hidden / square(level.reduction)),
              static_cast<int>(voters.points.size())};
    fits = blur <= kWidestBlur;
    if (fits && contrast >= kSureSteps * step) break;
    to_beat = fits ? kClearlyStronger * contrast : 0;
  } while (level.halve());
  return result;
}

}  // namespace edgefold::measure

double ef::Sharpness::mtf50() const {
  if (std::isnan(blur)) return blur;
  double low = 0, high = 1;
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (low + high) / 2, phase = edgefold::kHalfTurn * middle;
    const double passed = std::exp(-2 * phase * phase * blur * blur) * std::sin(phase) / phase;
    (passed > 0.5 ? low : high) = middle;
  }
  return low;
}
