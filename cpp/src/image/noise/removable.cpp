// Two things tell noise from texture. No scene has a flat spectrum, so white noise is believed, and
// read from the finest band, place by place. And no texture is as even as noise, so correlated
// noise is believed as far as the quiet cells agree with the model.
#include "image/noise/removable.hpp"

#include "image/noise/cells.hpp"
#include "image/noise/nodes.hpp"
#include "image/noise/photons.hpp"

namespace edgefold::noise {
namespace {

// Roughness over grain: in the quiet cells, and where white noise is to count as higher.
constexpr Ramp kWhite{1.7, 1.35}, kWhiteHere{1.45, 1.2};
// Growth is believed if it multiplies the variance of the bright cells by this much, and this share
// of them are white.
constexpr Ramp kGrown{1.5, 2.5}, kMostlyWhite{0.4, 0.7};
// The logarithm of white noise's grain is on average this far below that of its variance. Pooled
// over a node's neighbours, it strays this far by chance.
constexpr double kLogGrainBias = 0.2, kLogGrainChance = 0.14;
constexpr double kDeepestLog = 7;  // so that a noiseless cell does not outweigh its neighbours

// Noise of few photons has a long tail, which medians miss and a Gaussian's thresholds let through.
// Its sigma is raised by this much for each unit of skewness, up to a limit.
constexpr double kPerSkewness = 0.35, kMostForSkewness = 0.2;

// The roughness of the 30th percentile of cells over that of the 4th: 1.15 in pure noise. A map has
// the freedom to even out texture, so it must do better.
constexpr Ramp kEvenCells{1.7, 1.4}, kEvenOnMap{1.3, 1.18};
// Some cells hold noise alone: the gradient of the 10th percentile over the model's.
constexpr Ramp kSeenAlone{1.7, 1.3};
// Without such evidence, a filter still takes a sigma of so many steps, as compression leaves them,
// or this share of the finest band.
constexpr double kHarmlessSteps = 3, kHarmlessShare = 0.6;

// Fine patterns differ from noise in one of four ways. They have little in the broad band: its
// sigma over the model's.
constexpr Ramp kRoomInBroad{0.55, 0.75};
// Their variance hardly scatters from cell to cell, where half of noise's cells stray by 4% or
// more. A few cells cannot show that, and get this over their count added.
constexpr Ramp kByChance{0.015, 0.028};
constexpr double kFewCells = 0.2;
// Print has two levels, and so a Cells::shape of -2, where even uniform noise has -1.2.
constexpr Ramp kManyLevels{-1.6, -1.3};
// And nearly all the cells of a drawing are partly flat: the share that are not.
constexpr Ramp kNotDrawn{0.03, 0.12};
// So little of the model stays in any case, since it tells how the planes share a dictated sigma.
constexpr double kLeastShare = 1e-9;

// Texture raises every band a little, and the filters do best when told slightly less.
constexpr double kCaution = 0.96;
// Correlated noise in the differences of colour comes in blotches larger than a cell.
constexpr double kColourBlotches = 1.4;

class Evidence {
 public:
  // It follows later changes to `model`.
  Evidence(const Sample& sample, const Lattice& lattice, const NoiseModel& model, double step)
      : model_(model),
        unit_(typical_unit(sample)),
        cells_(sample, 0, unit_, step),
        nodes_(sample, lattice),
        rise_(cells_.level - model.quiet_level / unit_) {}

  bool has_map() const { return nodes_.can_be_mapped(); }

  // The growth that the grain shows, if that is more than the model's. The model needs bright cells
  // with noise alone, which spots on a dark ground do not offer.
  double white_growth() const {
    const Values rounding = cells_.rounding / 12, grain = cells_.grain + rounding;
    const Values bright = cells_.usable * rise_.max(0.0).min(1e30).square(),
                 white = kWhite(((cells_.roughness + rounding) / grain).sqrt()) *
                         kManyLevels(cells_.shape),
                 weights = bright * white;
    const Values excess = grain / variance(&NoiseBands::finest) - 1;
    const double slope = quantile(excess / rise_.max(1e-30), weights, 0.5);
    const double belief =
        kGrown(1 + slope * mean(rise_, weights)) * kMostlyWhite(mean(white, bright));
    return std::max(model_.growth, belief * slope / unit_);
  }

  // The model's map, as in map_of.
  Grid modelled_rises() const {
    Grid rises = Grid::Zero(nodes_.rows, nodes_.columns);
    for (std::size_t i = 0; i < model_.map.factors.size(); ++i)
      rises(i / nodes_.columns, i % nodes_.columns) = 2 * std::log(model_.map.factors[i]);
    return rises;
  }

  // The same from the grain around each node, were the noise white. A rise counts if the cells
  // there are white, or as far as the model has it too. That may change quickly, so it takes fewer
  // cells.
  Grid white_rises(const Grid& modelled) const {
    const auto around = [&](const Values& values, int side) -> Grid {
      const auto sums = [&](const Values& terms) {
        const Grid grid = padded(nodes_.spread(terms), side - 1);
        return square_sums(square_sums(grid, side, side), side, side);
      };
      return sums(cells_.usable * values) / sums(cells_.usable).max(1e-9);
    };
    const auto logs = [](const Values& ratios) -> Values {
      return ratios.log().max(-kDeepestLog).min(kDeepestLog);
    };
    const Values rounding = cells_.rounding / 12, grain = cells_.grain + rounding;
    const Values own = logs(grain / (growth() * variance(&NoiseBands::finest))) + kLogGrainBias,
                 slope = logs((cells_.roughness + rounding) / grain) / 2;
    const Grid rises = around(own, kSquareSide),
               white = kWhiteHere(around(slope, kSquareSide).exp()) *
                       kManyLevels(around(cells_.shape.min(0.0), kSquareSide));
    const Grid confirmed = modelled.min(around(own, 2) - kLogGrainChance).max(0.0);
    return confirmed.max(white * (rises - kLogGrainChance)) + (rises + kLogGrainChance).min(0.0);
  }

  double whiteness() const {
    const Values weights = quiet() / growth();
    const Values rounding = 1e-3 * cells_.rounding;  // keeps the ratio finite
    return kWhite(std::sqrt(mean(cells_.roughness + rounding, weights) /
                            std::max(mean(cells_.grain + rounding, weights), 1e-300)));
  }

  // From 0 to 1, in correlated noise that follows the model's growth and these factors.
  double belief(const Values& factors, Ramp even) const {
    const Values softness = kSoftGradient * cells_.rounding, expected = growth() * factors;
    const auto percentile = [&](const Values& variances, double share) {
      return std::max(quantile((variances + softness) / expected, cells_.usable, share), 1e-300);
    };
    const double gradient =
        variance(&NoiseBands::gradient) + cells_.rounding.minCoeff() * kSoftGradient;
    return even(std::sqrt(percentile(cells_.roughness, 0.3) / percentile(cells_.roughness, 0.04))) *
           kSeenAlone(std::sqrt(percentile(cells_.gradient, 0.1) / gradient));
  }

  // From 0 to 1: how much of the model is not a pattern that fills even the quiet cells.
  double without_patterns() const {
    const Values weights = quiet(), pixel = cells_.pixel / growth();
    const double most = std::max(variance(&NoiseBands::finest), variance(&NoiseBands::gradient));
    const double room =
        std::sqrt(mean((cells_.broad + cells_.rounding / 12) / growth(), weights) / most);
    const double usual = std::max(quantile(pixel, weights, 0.5), 1e-300);
    const double scatter = quantile((pixel / usual - 1).abs(), weights, 0.5);
    return between(std::min(room, 1.0), 1, kRoomInBroad(room)) *
           kByChance(scatter + kFewCells / (weights.sum() + 1)) *
           kManyLevels(mean(cells_.shape.min(0.0), weights)) * kNotDrawn(cells_.unclipped.mean());
  }

  Values at_cells(const Grid& rises) const { return rises.reshaped()(nodes_.of_cells).exp(); }

  // As in NoiseModel.
  double typical(const Values& factors) const {
    return std::exp(mean((growth() * factors).log(), cells_.usable) / 2);
  }

 private:
  // What multiplies each cell's variance.
  Values growth() const { return (1 + model_.growth * unit_ * rise_).max(1.0).min(1e30); }

  Values quiet() const {
    return quiet_among(cells_.soft_roughness / growth(), cells_.usable, kQuiet);
  }

  double variance(double NoiseBands::* band) const {
    return std::pow(model_.planes[0].*band / unit_, 2);
  }

  const NoiseModel& model_;
  const double unit_;
  const Cells cells_;
  const Nodes nodes_;
  const Values rise_;  // of each cell's level over the quiet one
};

}  // namespace

NoiseModel removable(const Sample& sample, const Lattice& lattice, const Statistics& statistics) {
  if (const auto counted = photons_on_black(sample, statistics.step)) return *counted;
  NoiseModel model = statistics.noise_model;
  const NoiseBands first = model.planes[0];
  if (!(first.finest > 0)) return model;
  const Evidence evidence(sample, lattice, model, statistics.step);
  const double white = evidence.whiteness();
  if (model.growth >= 0) model.growth += white * (evidence.white_growth() - model.growth);
  const double harmless =
      std::max(kHarmlessSteps * statistics.step, kHarmlessShare * first.finest) / first.pixel;

  Values factors = Values::Ones(sample.cells.size());
  double belief = evidence.belief(factors, kEvenCells);
  if (evidence.has_map()) {
    const Grid modelled = evidence.modelled_rises();
    const double in_map = evidence.belief(evidence.at_cells(modelled), kEvenOnMap);
    const Grid correlated =
        in_map * modelled + (1 - in_map) * modelled.min(2 * std::log(std::max(harmless, 1.0)));
    const Grid rises = white * evidence.white_rises(modelled) + (1 - white) * correlated;
    model.map = rises.isZero(0) ? NoiseMap{} : map_of(rises, lattice);
    factors = evidence.at_cells(rises);
    belief = std::max(belief, in_map);
  }
  model.typical = evidence.typical(factors);

  // Of Poisson's law: the slope of the variance over the sigma.
  const double skewness = std::max(model.growth, 0.0) * first.finest / model.typical;
  const double tail = 1 + std::min(kPerSkewness * skewness, kMostForSkewness);
  const double believed = between(std::min(harmless, 1.0), 1, belief);
  const double caution = kCaution * std::max(evidence.without_patterns(), kLeastShare);
  for (int k = 0; k < 3; ++k) {
    auto& [finest, pixel, gradient, broad] = model.planes[k];
    const double as_white = tail * finest, scale = believed * (k > 0 ? kColourBlotches : 1);
    for (double* band : {&finest, &pixel, &gradient, &broad})
      *band = *band > 0 ? caution * between(scale * *band, as_white, white) : 0;
  }
  return model;
}

}  // namespace edgefold::noise
