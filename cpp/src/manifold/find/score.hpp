// How sure it is that a window holds the feature. With a perfect likeness this is a matched
// filter's ratio of signal to noise. What noise cannot explain counts as more noise.
#pragma once

#include <algorithm>
#include <cmath>

namespace edgefold {

class Scorer {
 public:
  // `signal_noise` is the sigma as the feature's own filter sees it, and `pixel_noise` a pixel's.
  Scorer(double signal_noise, double pixel_noise, int pixels, int components)
      : variance_(signal_noise * signal_noise),
        noise_energy_(pixel_noise * pixel_noise * (pixels + kMisfitStds * std::sqrt(2.0 * pixels))),
        overshoot_stds_(std::sqrt(components + 1.0)),
        chance_(kChancePerComponent * std::max(components - 3, 0)) {}

  struct Evidence {
    double energy, explained;  // the window's, about its mean, and the nearest feature's part of it
    double overshoot, beyond;  // distances: outside its cell, and its labels' outside their ranges
    double factor;             // of both sigmas, where it lies
  };

  double score(Evidence found) const {
    const double sigma = found.factor * std::sqrt(variance_);
    found.overshoot = std::max(found.overshoot - overshoot_stds_ * sigma, 0.0);
    found.beyond = std::max(found.beyond - kBeyondStds * sigma, 0.0);
    return strict_score(found);
  }

  // The same, if noise is no excuse for being out of range.
  double strict_score(const Evidence& found) const {
    const double by_chance = chance_ * variance_ * found.factor * found.factor;
    return std::sqrt(std::max(found.explained - by_chance, 0.0) /
                     (doubt(found.energy, found.explained, found.factor) +
                      kOvershootHarm * found.overshoot * found.overshoot +
                      kBeyondHarm * found.beyond * found.beyond));
  }

  // Whether a feature that explains at most `explained` could reach `score`.
  bool could_reach(double score, double energy, double explained, double factor) const {
    return std::min(explained, energy) > score * score * doubt(energy, explained, factor);
  }

  bool is_above_least_noise(double score, double explained) const {
    return explained > score * score * variance_;
  }

 private:
  static constexpr double kMisfitStds = 2, kBeyondStds = 2;  // as much as noise may account for
  // Each component past three lets noise explain so many more variances, once in ten million times.
  static constexpr double kChancePerComponent = 2.3;
  // Without noise, a score of 6 then needs a correlation of 0.9, and distances under 6% and 2% of
  // the feature's norm. Shapes just outside the range are very like those inside.
  static constexpr double kMisfitHarm = 0.125, kOvershootHarm = 8, kBeyondHarm = 64;

  double doubt(double energy, double explained, double factor) const {
    const double growth = factor * factor;
    return growth * variance_ +
           kMisfitHarm * std::max(energy - explained - growth * noise_energy_, 0.0);
  }

  double variance_, noise_energy_, overshoot_stds_, chance_;
};

}  // namespace edgefold
