// How much evidence a window of gradients holds.
#pragma once

#include <vector>

#include "image/tensor_kernels.hpp"

namespace edgefold::orientation {

// The N for which the paper's null distribution holds when these weights pool the filter's
// gradients of white noise. It is less than the pixel count, since neighbours are correlated.
double independent_samples(const std::vector<float>& weights, GradientFilter filter);

}  // namespace edgefold::orientation
