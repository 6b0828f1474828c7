#include "image/statistics.hpp"

#include "image/mask.hpp"
#include "image/quantile.hpp"

namespace edgefold {
namespace {

using Values = Eigen::ArrayXd;

constexpr double kLargest = std::numeric_limits<double>::max();

template <class Measure>
Values for_each_cell(const Sample& sample, Measure measure) {
  Values values(sample.cells.size());
  std::transform(sample.cells.begin(), sample.cells.end(), values.data(), measure);
  return values;
}

// Between the dark and the bright parts of all planes, leaving out `share` of the cells each way.
double range_of(const Sample& sample, const Values& weights, double share) {
  double range = 0;
  for (int plane = 0; plane < 3; ++plane) {
    const Values varying = weights * for_each_cell(sample, [&](const SampledCell& cell) {
                             return cell.planes[plane].span > 0;
                           });
    if (varying.sum() == 0) continue;
    const auto extreme = [&](float CellMeasures::* side, double sign) {
      const auto stored = [&](const SampledCell& cell) {
        return sign * ((plane == 0 ? cell.offset : 0) + cell.unit * (cell.planes[plane].*side));
      };
      return sign * quantile(for_each_cell(sample, stored), varying, share);
    };
    const double span = extreme(&CellMeasures::bright, -1) - extreme(&CellMeasures::dark, 1);
    range = std::hypot(range, std::max(span, 0.0));
  }
  return std::min(range, kLargest);
}

// What the gain is to bring near 1. A fill such as -9999 or -3e38 is not part of that, or floats
// would lose the picture beside it: its cells have one extreme value over and over. But so may a
// noiseless object's, on a background that holds the errors of rounding to double. That must stay
// well within kLargestValue, and is never 1e18 times its background.
double working_range(const Sample& sample, const Statistics& statistics) {
  const double range = statistics.range;
  if (statistics.noise_model.evidence < 0.1 || range < 1e3 * statistics.noise) return range;
  const auto is_unfilled = [](const SampledCell& cell) { return cell.planes[0].ties < 4; };
  const double unfilled = range_of(sample, for_each_cell(sample, is_unfilled), 0.01);
  if (unfilled < statistics.noise || range < 1e3 * unfilled) return range;
  return range > 1e18 * unfilled ? unfilled : std::max(unfilled, 1e-6 * range);
}

}  // namespace

double Statistics::channel_noise() const {
  const NoiseBands* const planes = noise_model.planes;
  return std::hypot(noise,
                    noise_model.typical * std::hypot(planes[1].gradient, planes[2].gradient));
}

void Statistics::dictate_noise(double sigma) {
  const double measured = channel_noise();
  NoiseModel white;
  for (int k = 0; k < 3; ++k) {
    const double share =
        measured > 0 ? noise_model.typical * noise_model.planes[k].gradient / measured : k == 0;
    white.planes[k] = {share * sigma, share * sigma, share * sigma, share * sigma};
  }
  noise_model = white;
  noise = white.planes[0].gradient;
}

Statistics measure_statistics(const Tile& image, bool opponents) {
  Sample sample;
  Lattice lattice;
  const Tile shown = shown_part({image.pixels, image.mask}, kCellSide);
  // Those of the cells that lie within it.
  const auto within = [](const std::vector<Index>& starts, Index first, Index size) {
    return std::vector(std::lower_bound(starts.begin(), starts.end(), first),
                       std::upper_bound(starts.begin(), starts.end(),
                                        first + std::max<Index>(size - kCellSide, 0)));
  };
  for (int round = 0; !sample.is_enough(); ++round) {
    auto denser = sample_lattice(image.pixels.height, image.pixels.width, round);
    if (!denser) break;
    lattice = std::move(*denser), sample = {};
    sample.add(shown, within(lattice.tops, shown.top, shown.pixels.height),
               within(lattice.lefts, shown.left, shown.pixels.width), opponents);
  }
  return statistics_of(sample, lattice);
}

Statistics statistics_of(const Sample& sample, const Lattice& lattice) {
  Statistics statistics;
  if (sample.lowest > sample.highest) return statistics;  // everything is missing

  const Values all = Values::Ones(sample.cells.size());
  const Values offsets = for_each_cell(sample, [](const SampledCell& cell) { return cell.offset; });
  statistics.offset = sample.cells.empty() ? sample.lowest : quantile(offsets, all, 0.5);
  statistics.range = range_of(sample, all, 0.01);
  statistics.step = sample.step(), statistics.stair = sample.stair();
  statistics.noise_model = fit_noise(sample, lattice, statistics.step);
  statistics.noise = statistics.noise_model.typical * statistics.noise_model.planes[0].gradient;

  for (const double size : {std::max(working_range(sample, statistics), statistics.noise),
                            sample.highest - sample.lowest, std::abs(statistics.offset)}) {
    if (!std::isnormal(size)) continue;
    statistics.gain = std::ldexp(1.0, -std::ilogb(size));
    break;
  }
  return statistics;
}

}  // namespace edgefold
