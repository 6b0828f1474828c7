// Cells are weighed and never simply chosen, so that the model moves smoothly as the image does.
#pragma once

#include <algorithm>
#include <cmath>

#include "image/quantile.hpp"

namespace edgefold::noise {

using Values = Eigen::ArrayXd;  // one for each cell

// A weight that is 0 at `none` and 1 at `full`, and stays so beyond them.
struct Ramp {
  double none, full;

  double operator()(double x) const { return std::clamp((x - none) / (full - none), 0.0, 1.0); }
  template <class Array>
  auto operator()(const Eigen::ArrayBase<Array>& x) const {
    return ((x - none) * (1 / (full - none))).max(0.0).min(1.0);
  }
  // The same ramp, for variances where this is for sigmas.
  constexpr Ramp squared() const { return {none * none, full * full}; }
};

// Geometrically, from `first` at a share of 0 to `second` at 1.
inline double between(double first, double second, double share) {
  return first * std::pow(second / first, share);
}

inline double mean(const Values& values, const Values& weights) {
  const double total = weights.sum();
  return total > 0 ? (values * weights).sum() / total : 0;
}

// The weights of those whose variance, over the mean of the quietest 15%, is `near`.
inline Values quiet_among(const Values& variances, const Values& weights, Ramp near) {
  constexpr double kQuietestShare = 0.15;
  const double limit = quantile(variances, weights, kQuietestShare);
  const double least = limit - mean((limit - variances).max(0.0), weights) / kQuietestShare;
  return least > 0 ? Values(weights * near(variances * (1 / least))) : weights;
}

// Among cells of pure noise, roughness scatters by 7 to 20% and gradient by 14 to 25%.
inline constexpr Ramp kQuiet = Ramp{1.75, 1.35}.squared(),
                      kQuietGradient = Ramp{2.1, 1.55}.squared();

}  // namespace edgefold::noise
