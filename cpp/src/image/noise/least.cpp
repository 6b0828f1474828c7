#include "image/noise/least.hpp"

namespace edgefold::noise {
namespace {

constexpr double kFinestBias = 0.91;  // what keeping to the quiet ones does to the mean grain
// An edge at a cell's rim escapes the gradient, but not the broad band: that over the mean
// gradient.
constexpr Ramp kClearRim{8, 4};

// The noise's correlation is believed if this share of the quiet cells look like noise and agree.
// Otherwise the scene leaves no room to see it, and roughness stands in for the other bands, up to
// so many times the grain: a fine pattern has more.
constexpr Ramp kBelieved{0.15, 0.5};
constexpr double kMostOverGrain = 4;
// Of the quiet cells that look like noise, 90% agree if it is noise, and 40 to 80% if it is
// texture. Only the blotches of compression are as uneven, and they reach this many steps.
constexpr Ramp kEven{0.45, 0.85};
constexpr double kDeepestBlotch = 5;

// Dots and other patterns can look Gaussian. But by chance the variance of noise scatters by 28% or
// more from cell to cell. And what smooths noise empties its finest band too: gradient over
// roughness is at most 1.7 times roughness over grain.
constexpr Ramp kByChance = Ramp{0.12, 0.2}.squared(), kExplained = Ramp{3.5, 2}.squared();

// The spectrum of noise is flat at low frequencies, where a scene's rises. In variance, broad over
// gradient is this for texture. For noise it is up to this, and 1 more if it is this smooth.
constexpr double kTextureTilt = 2.5, kNoiseTilt = 1.1, kSmoothNoise = 75;

// Faint edges raise the gradient a little over the roughness, and correlation more.
constexpr Ramp kBeyondWhite = Ramp{1.1, 1.3}.squared();

// The mean squared coherence of a cell is inversely as its independent gradients, and this in white
// noise. Faint stripes raise it too, but not the least gradient over the grain.
constexpr double kWhiteCoherence = 0.0171;
constexpr Ramp kCorrelated = Ramp{1.3, 2}.squared();

}  // namespace

Least::Least(const Cells& cells, const Values& shrink) {
  const auto mean_of = [&](const Values& variances, const Values& weights) {
    return mean(variances * shrink, weights);
  };
  const Values quiet = quiet_among(cells.soft_roughness * shrink, cells.usable, kQuiet);
  if (!(quiet.sum() > 0)) return;
  soft_roughness = mean_of(cells.soft_roughness, quiet);
  const double step = mean_of(cells.rounding, quiet), rounding = step / 12;
  const Values finest = quiet_among(cells.soft_grain * shrink, cells.usable, kQuiet);
  const double roughness = std::max(mean_of(cells.roughness, quiet), rounding),
               white = std::clamp(mean_of(cells.grain, finest) / kFinestBias, rounding, roughness),
               fallback = std::min(roughness, kMostOverGrain * kMostOverGrain * white);
  bands = {white, fallback, fallback, fallback};

  const Values candidates = quiet * cells.purity;
  if (!(candidates.sum() > 0)) return;
  Values pure = quiet_among(cells.soft_gradient * shrink, candidates, kQuietGradient);
  pure *= kClearRim(cells.broad * shrink / mean_of(cells.soft_gradient, pure));
  double gradient = mean_of(cells.gradient, pure), broad = mean_of(cells.broad, pure);

  const double scatter = mean((cells.gradient * shrink / gradient - 1).min(1e3).square(), pure);

  // Faint texture passes for noise, but tilts the spectrum, by which it is taken out again.
  const double tilt = kNoiseTilt + gradient / roughness / kSmoothNoise;
  gradient -= std::clamp((broad - tilt * gradient - kSoftGradient * step) / (kTextureTilt - 1), 0.0,
                         std::max(gradient - roughness, 0.0));
  if (gradient > roughness)
    gradient = between(roughness, gradient, kBeyondWhite(gradient / roughness));
  broad = std::min(broad, tilt * gradient + kSoftGradient * step);

  const double even =
                   kEven(pure.sum() / candidates.sum()) * kByChance(scatter) *
                   kExplained(gradient * std::max(white - rounding, 0.0) / (roughness * roughness)),
               belief = kBelieved(pure.sum() / quiet.sum()),
               blotches = std::max(kDeepestBlotch * kDeepestBlotch * step, fallback);
  const auto believed = [&](double variance) {
    variance = std::max(variance, rounding);
    return between(fallback, between(std::min(variance, blotches), variance, even), belief);
  };
  bands = {white, believed(mean_of(cells.pixel, pure)), believed(gradient), believed(broad)};

  const double trust = belief * std::max(even, std::min(blotches / gradient, 1.0)) *
                       kCorrelated(mean_of(cells.least_gradient, pure) / white);
  independence =
      between(1, kWhiteCoherence / std::max(mean(cells.coherence, pure), kWhiteCoherence), trust);
}

}  // namespace edgefold::noise
