#include "image/statistics.hpp"

#include <numeric>
#include <vector>

#include "image/block_sample.hpp"

namespace edgefold {
namespace {

using Some = std::vector<const BlockMeasures*>;

Some all_of(const Blocks& blocks) {
  Some all(blocks.size());
  std::iota(all.begin(), all.end(), blocks.data());
  return all;
}

template <class Unwanted>
Some without(Some blocks, Unwanted unwanted) {
  std::size_t kept = 0;
  for (const BlockMeasures* block : blocks) blocks[kept] = block, kept += !unwanted(*block);
  blocks.resize(kept);
  return blocks;
}

// Quickselect without branches, which std::nth_element would mispredict.
double quantile(const Some& blocks, double BlockMeasures::* measure, double share) {
  std::size_t size = blocks.size(), rank = std::lround(share * (size - 1));
  std::vector<double> memory(2 * size);
  double *values = memory.data(), *const greater = values + size;
  for (std::size_t i = 0; i < size; ++i) values[i] = blocks[i]->*measure;
  while (rank > 0 && rank + 1 < size) {
    const double a = values[0], b = values[size / 2],
                 pivot = std::clamp(values[size - 1], std::min(a, b), std::max(a, b));
    std::size_t below = 0, above = 0;
    for (std::size_t i = 0; i < size; ++i) {
      const double value = values[i];
      values[below] = greater[above] = value;
      below += value<pivot, above += value> pivot;
    }
    if (rank < below) {
      size = below;
    } else if (rank < size - above) {
      return pivot;
    } else {
      rank -= size - above, size = above;
      std::copy_n(greater, size, values);
    }
  }
  double extreme = values[0];
  for (std::size_t i = 1; i < size; ++i)
    extreme = rank == 0 ? std::min(extreme, values[i]) : std::max(extreme, values[i]);
  return extreme;
}

Some unclipped(const Some& blocks) {
  if (blocks.empty()) return blocks;
  const double floor = quantile(blocks, &BlockMeasures::lowest, 0);
  const double ceiling = quantile(blocks, &BlockMeasures::highest, 1);
  return without(blocks, [&](const BlockMeasures& block) {
    return (block.lowest == floor && block.lowests >= kBlockPixels / 4) ||
           (block.highest == ceiling && block.highests >= kBlockPixels / 4);
  });
}

// The quietest blocks, which hold noise and smooth shading if any do.
class Quiet {
 public:
  explicit Quiet(const Some& blocks) {
    // In white noise, 99.8% of blocks lie below 1.45 times the 15th percentile.
    const double limit = 1.45 * quantile(blocks, &BlockMeasures::fine_noise, 0.15);
    blocks_ = without(blocks, [&](const BlockMeasures& block) { return block.fine_noise > limit; });
    fine = median(&BlockMeasures::fine_noise), grain = median(&BlockMeasures::least_grain);
  }
  double median(double BlockMeasures::* measure) const { return quantile(blocks_, measure, 0.5); }

  double fine, grain;

 private:
  Some blocks_;
};

struct Noise {
  double sigma = 0, grain = 0;
};

// `blocks` are the unclipped ones among so many `sampled`.
Noise estimate_noise(const Some& blocks, std::size_t sampled) {
  if (blocks.empty()) return {};
  const Quiet quiet(blocks);
  // Where most blocks are partly flat and the rest do not look like noise, all hold clean edges.
  if (2 * blocks.size() < sampled && quiet.fine > 3 * quiet.grain) return {0, quiet.grain};
  // Demosaicing and compression correlate the noise, which then disturbs an edge more than its
  // sigma says; in white noise `fine` is the larger. Where even the quiet blocks hold edges, as in
  // a drawing, the pixels between those are clean, and `grain` shows it.
  const double coarse = quiet.median(&BlockMeasures::coarse_noise);
  return {std::min(std::max(quiet.fine, 0.9 * coarse), 8 * quiet.grain), quiet.grain};
}

// Rounding has not harmed a drawing or a label image: two levels, or a few in clean patches.
double quantisation_step(const Some& blocks, double range) {
  const double step = quantile(blocks, &BlockMeasures::least_difference, 0);
  if (range > 25 * step) return step;
  const double span =
      quantile(blocks, &BlockMeasures::highest, 1) - quantile(blocks, &BlockMeasures::lowest, 0);
  const bool ragged = quantile(blocks, &BlockMeasures::least_grain, 0.75) > 0.01 * step;
  return span > 1.5 * step && ragged ? step : 0;
}

// A least-squares line through the bands of brightness whose quiet blocks look like white noise.
void fit_noise_to_brightness(const Some& blocks, Statistics& statistics) {
  constexpr int kBands = 4;
  constexpr std::size_t kFewestBlocks = 6;
  if (blocks.empty()) return;
  const double darkest = quantile(blocks, &BlockMeasures::mean, 0.01);
  const double band_width = (quantile(blocks, &BlockMeasures::mean, 0.99) - darkest) / kBands;
  if (!(band_width > statistics.noise)) return;
  double n = 0, x = 0, y = 0, xx = 0, xy = 0;
  for (int band = 0; band < kBands; ++band) {
    const Some members = without(blocks, [&](const BlockMeasures& block) {
      return static_cast<int>(std::min(kBands - 1.0,
                                       std::max(0.0, (block.mean - darkest) / band_width))) != band;
    });
    if (members.size() < kFewestBlocks) continue;
    const Quiet quiet(members);
    if (quiet.fine > 1.3 * quiet.grain) continue;
    const double level = (quiet.median(&BlockMeasures::mean) - statistics.offset) * statistics.gain;
    const double variance = std::pow(quiet.fine * statistics.gain, 2);
    n += 1, x += level, y += variance, xx += level * level, xy += level * variance;
  }
  if (n < 2) return;
  statistics.variance_slope = (n * xy - x * y) / (n * xx - x * x);
  statistics.variance_intercept = (y - statistics.variance_slope * x) / n;
}

double range_of(const Some& blocks) {
  if (blocks.empty()) return 0;
  return std::max(
      quantile(blocks, &BlockMeasures::bright, 0.99) - quantile(blocks, &BlockMeasures::dark, 0.01),
      0.0);
}

}  // namespace

void Statistics::dictate_noise(double sigma) {
  const double measured = channel_noise();
  noise = measured > 0 ? noise * (sigma / measured) : sigma;
  chroma_noise = measured > 0 ? chroma_noise * (sigma / measured) : 0;
  variance_intercept = variance_slope = 0;
  whiteness = 1;
}

Statistics measure_statistics(const Tile& image, bool opponents) {
  return statistics_of(take_sample(image, opponents));
}

Statistics statistics_of(const Sample& sample) {
  const Some first = all_of(sample.planes[0]), warm = all_of(sample.planes[1]),
             purple = all_of(sample.planes[2]);
  Statistics statistics;
  if (sample.lowest > sample.highest) return statistics;  // everything is missing

  const Some noisy = unclipped(first);
  statistics.offset =
      first.empty() ? sample.lowest : quantile(first, &BlockMeasures::stored_value, 0.5);
  statistics.range = std::hypot(range_of(first), range_of(warm), range_of(purple));
  statistics.step = first.empty() ? 0 : quantisation_step(first, statistics.range);
  const Noise noise = estimate_noise(noisy, first.size());
  statistics.noise = std::max(noise.sigma, statistics.step / std::sqrt(12.0));
  if (!noisy.empty() && statistics.noise > 0) {
    // The margin keeps white noise at 1, although `grain` is the less precise estimate.
    statistics.whiteness =
        std::min(std::max(1.2 * noise.grain, statistics.step / 3) / statistics.noise, 1.0);
  }
  statistics.chroma_noise = std::hypot(estimate_noise(unclipped(warm), warm.size()).sigma,
                                       estimate_noise(unclipped(purple), purple.size()).sigma) /
                            std::sqrt(2.0);

  for (const double size : {std::max(statistics.range, statistics.noise),
                            sample.highest - sample.lowest, std::abs(statistics.offset)}) {
    if (!std::isnormal(size)) continue;
    statistics.gain = std::ldexp(1.0, -std::ilogb(size));
    break;
  }
  fit_noise_to_brightness(noisy, statistics);
  return statistics;
}

}  // namespace edgefold
