// The separable windows that pool gradients, and how much evidence each holds.
#pragma once

#include <vector>

namespace edgefold::orientation {

// Along each axis, output j weighs the inputs from j * step + first on. The weights sum to 1.
struct Window {
  std::vector<float> weights;
  int first, step;

  int taps() const { return static_cast<int>(weights.size()); }
};

// Blocks of `side` px, centred on cells of `step` px. One that ends mid-pixel takes half of it.
Window block_window(int side, int step);
Window gaussian_window(double variance);
// Halves the resolution. More taps, an even number, let less aliasing through.
Window binomial_window(int taps);

// The weights on the input of `inner` when `outer` pools its output.
std::vector<float> compose(const Window& inner, const std::vector<float>& outer);

enum class GradientFilter { scharr, farid };

constexpr int radius_of(GradientFilter filter) { return filter == GradientFilter::scharr ? 1 : 3; }

// The N for which the paper's null distribution holds when these weights pool the filter's
// gradients of white noise. It is less than the pixel count, since neighbours are correlated.
double independent_samples(const std::vector<float>& weights, GradientFilter filter);

}  // namespace edgefold::orientation
