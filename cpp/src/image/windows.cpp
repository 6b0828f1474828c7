#include "image/windows.hpp"

#include <cmath>
#include <cstdlib>
#include <numeric>

#include "image/pooling_kernels.hpp"

namespace edgefold::image {
namespace {

Window centred(std::vector<float> weights, int step) {
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (float& weight : weights) weight = static_cast<float>(weight / sum);
  const int first = (step - static_cast<int>(weights.size())) / 2;
  return {std::move(weights), first, step};
}

}  // namespace

Window block_window(int side, int step) {
  std::vector<float> weights(side + (side + step) % 2, 1);
  if ((side + step) % 2) weights.front() = weights.back() = 0.5f;
  return centred(std::move(weights), step);
}

Window gaussian_window(double variance) {
  const int radius = static_cast<int>(std::ceil(2.1 * std::sqrt(variance)));
  std::vector<float> weights;
  for (int i = -radius; i <= radius; ++i) {
    weights.push_back(i == 0 ? 1 : static_cast<float>(std::exp(-i * i / (2 * variance))));
  }
  return centred(std::move(weights), 1);
}

Window binomial_window(int taps) {
  std::vector<float> weights{1};
  for (int k = 1; k < taps; ++k) weights.push_back(weights.back() * (taps - k) / k);
  return centred(std::move(weights), 2);
}

Window tent_window(int scale) {
  std::vector<float> weights(2 * scale);
  for (int tap = 0; tap < 2 * scale; ++tap) weights[tap] = tent(tap, scale);
  return centred(std::move(weights), scale);
}

std::vector<float> compose(const Window& inner, const std::vector<float>& outer) {
  std::vector<float> weights((outer.size() - 1) * inner.step + inner.taps());
  for (std::size_t j = 0; j < outer.size(); ++j) {
    for (int k = 0; k < inner.taps(); ++k) {
      weights[j * inner.step + k] += outer[j] * inner.weights[k];
    }
  }
  return weights;
}

}  // namespace edgefold::image
