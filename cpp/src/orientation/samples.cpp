#include "orientation/samples.hpp"

#include <cmath>
#include <numeric>

namespace edgefold::orientation {
namespace {

double autocorrelation(const std::vector<float>& taps, std::size_t lag) {
  double sum = 0, norm = 0;
  for (std::size_t i = 0; i + lag < taps.size(); ++i) sum += taps[i] * taps[i + lag];
  for (const float tap : taps) norm += tap * tap;
  return sum / norm;
}

}  // namespace

// Matches the variance of the tensor: 1 / N is the sum of w_i w_j r_ij^2 over pairs of pixels, with
// r the correlation of their gradients. r(x, y) = (d(x) s(y) + s(x) d(y)) / 2, from the
// autocorrelations of the deriving and the smoothing taps, so the sum separates.
double independent_samples(const std::vector<float>& weights, GradientFilter filter) {
  using Taps = std::vector<float>;
  const bool small = filter == GradientFilter::scharr;
  const Taps smoothing = small ? Taps{3, 10, 3} : Taps{5, 69, 245, 361, 245, 69, 5};
  const Taps deriving = small ? Taps{-1, 0, 1} : Taps{-19, -125, -193, 0, 193, 125, 19};
  const double norm = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  double dd = 0, ds = 0, ss = 0;
  for (std::size_t lag = 0; lag < smoothing.size(); ++lag) {
    const double pairs = (lag == 0 ? 1 : 2) * norm * autocorrelation(weights, lag);
    const double d = autocorrelation(deriving, lag), s = autocorrelation(smoothing, lag);
    dd += pairs * d * d, ds += pairs * d * s, ss += pairs * s * s;
  }
  const double n = 2 / (dd * ss + ds * ds);

  // Coherence divides by the energy, which rises with the tensor when the samples weigh unequally.
  // To first order that adds 4 (skew - 1) samples, where skew = sum(w^3) / sum(w^2)^2 over the
  // window and over the filter's spectrum. The latter, and the fading at small N, are simulated.
  constexpr double kSpectrumSkew = 1.4;
  double cubes = 0;
  for (const double weight : weights) cubes += weight * weight * weight;
  const double skew = kSpectrumSkew * std::pow(cubes / (norm * norm), 2);
  return n + 4 * (skew - 1) * (1 - 2 / n);
}

}  // namespace edgefold::orientation
