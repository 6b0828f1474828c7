// What each cell of one plane says about the noise, and what its word is worth.
#pragma once

#include "image/noise/weights.hpp"
#include "image/sample.hpp"

namespace edgefold::noise {

// Heavy compression leaves some cells flat and others a few steps deep. So that those are alike,
// cells are compared with so many squared steps added to their variances.
inline constexpr double kSoftRoughness = 0.5, kSoftGradient = 3;

// The median of the cells' own units. There must be some cells.
double typical_unit(const Sample& sample);

// See CellMeasures. Values are in `unit`, which keeps their variances finite.
struct Cells {
  Cells(const Sample& sample, int plane, double unit, double step);

  Values level, dark, bright;  // of the first plane only
  Values grain, roughness, pixel, gradient, least_gradient, broad, coherence;
  Values shape;     // excess kurtosis less squared skewness
  Values rounding;  // the square of the step
  Values soft_grain, soft_roughness, soft_gradient;

  // Weights, from 0 to 1.
  Values unclipped;
  Values usable;  // that, and not synthetic
  Values purity;  // it looks like noise and nothing else
  Values noisy;   // usable and pure
};

}  // namespace edgefold::noise
