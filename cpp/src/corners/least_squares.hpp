// Fits of the models of model_kernels.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "corners/marquardt.hpp"
#include "corners/model_kernels.hpp"
#include "simd/dispatch.hpp"

namespace edgefold::corners {

constexpr float kLeastBlur = 0.29f;  // the pixel's own aperture

struct Effort {
  int most_steps;
  float least_gain;  // of a step, in residual variances
};
constexpr Effort kRough{5, 2}, kThorough{12, 0.1f};

template <class Model>
struct Fit {
  using Parameters = std::array<float, Model::kCount>;
  static constexpr bool kIsJunction = std::is_same_v<Model, Junction>;

  // With the best levels for the geometry of `start`, whose own levels are 0.
  static Fit of_levels(Parameters start, const Disc& disc) {
    const auto& table = kernels<CornerModelKernels>();
    Equations<Model::kCount - Model::kBase> equations;
    (kIsJunction ? table.junction_levels : table.arc_levels)(start.data(), disc, equations.gram);
    const auto solution = equations.solve(1e-5f);
    std::copy(solution.step.begin(), solution.step.end(), start.begin() + Model::kBase);
    return {start, equations.squares() - solution.gain, disc.count};
  }

  // Improves it as far as `effort` says, or until `is_hopeless(fit)` of the fit that the next step
  // promises.
  template <class IsHopeless>
  Fit refined(const Disc& disc, Effort effort, IsHopeless is_hopeless) const {
    const auto& table = kernels<CornerModelKernels>();
    const auto linearise = kIsJunction ? table.junction : table.arc;
    Fit best = *this;
    best.count = disc.count;
    best.squares = minimise(
        best.p, effort.most_steps, effort.least_gain / best.freedom(),
        [&](const Parameters& at, auto& equations) { linearise(at.data(), disc, equations.gram); },
        [&](Parameters& trial, float promised) {
          float& blur = trial[Model::kBlur];
          blur = std::max({blur, best.p[Model::kBlur] / 2, kLeastBlur});
          return !is_hopeless(Fit{trial, promised, disc.count});
        });
    return best;
  }

  Fit refined(const Disc& disc, Effort effort) const {
    return refined(disc, effort, [](const Fit&) { return false; });
  }

  float freedom() const { return count - static_cast<int>(Model::kCount); }
  float variance() const { return squares / freedom(); }

  Parameters p;
  float squares, count;  // the weighted sum of the squared errors, and of the weights
};

}  // namespace edgefold::corners
