// The separable windows that pool and reduce rows.
#pragma once

#include <vector>

namespace edgefold::image {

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
// Reduces by `scale`, with the weights of tent(). For 2, it is the binomial of four taps.
Window tent_window(int scale);

// The weights on the input of `inner` when `outer` pools its output.
std::vector<float> compose(const Window& inner, const std::vector<float>& outer);

}  // namespace edgefold::image
