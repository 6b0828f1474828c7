// Levenberg and Marquardt's method, for the models of model_kernels.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "corners/model_kernels.hpp"
#include "simd/dispatch.hpp"

namespace edgefold::corners {

constexpr float kLeastBlur = 0.29f;  // the pixel's own aperture

struct Effort {
  int most_steps;
  float least_gain;  // of a step, in residual variances
};
constexpr Effort kRough{5, 2}, kThorough{12, 0.1f};

// The normal equations of n parameters, as the kernels write them.
template <int n>
struct Equations {
  struct Solution {
    std::array<float, n> step;
    float gain;  // about how much less the squared error will be; NaN if they are singular
  };

  static constexpr int at(int row, int column) { return row * (row + 1) / 2 + column; }
  float squares() const { return gram[at(n, n)]; }

  // By L D L^T, unrolled: a library's solver would take longer than the kernel does. Factoring the
  // error's row too is the forward substitution.
  Solution solve(float damping) const {
    float lower[at(n, n)], inverse[n];
    Solution solution{{}, 0};
    EDGEFOLD_UNROLL(16)
    for (int i = 0; i <= n; ++i) {
      float scaled[n], taken = 0;
      EDGEFOLD_UNROLL(16)
      for (int j = 0; j < i; ++j) {
        scaled[j] = gram[at(i, j)];
        EDGEFOLD_UNROLL(16)
        for (int k = 0; k < j; ++k) scaled[j] -= scaled[k] * lower[at(j, k)];
        lower[at(i, j)] = scaled[j] * inverse[j];
        taken += scaled[j] * lower[at(i, j)];
      }
      if (i < n) inverse[i] = 1 / (gram[at(i, i)] * (1 + damping) - taken);
      if (i == n) solution.gain = taken;
    }
    EDGEFOLD_UNROLL(16)
    for (int i = n - 1; i >= 0; --i) {
      solution.step[i] = lower[at(n, i)];
      EDGEFOLD_UNROLL(16)
      for (int k = n - 1; k > i; --k) solution.step[i] -= lower[at(k, i)] * solution.step[k];
    }
    return solution;
  }

  float gram[at(n + 1, 0) + kMaxLanes];
};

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
    Equations<Model::kCount> equations[2];
    linearise(p.data(), disc, equations[0].gram);
    Fit best{p, equations[0].squares(), disc.count};
    float damping = 1e-3f;
    for (int round = 0, now = 0; round < effort.most_steps; ++round) {
      const auto [step, gain] = equations[now].solve(damping);
      if (!(gain > effort.least_gain * best.variance())) break;
      Fit trial{best.p, best.squares - gain, disc.count};
      for (int k = 0; k < Model::kCount; ++k) trial.p[k] += step[k];
      float& blur = trial.p[Model::kBlur];
      blur = std::max({blur, best.p[Model::kBlur] / 2, kLeastBlur});
      if (is_hopeless(trial)) break;
      linearise(trial.p.data(), disc, equations[1 - now].gram);
      trial.squares = equations[1 - now].squares();
      const bool better = trial.squares < best.squares;
      if (better) best = trial, now = 1 - now;
      damping *= better ? 0.3f : 20;
    }
    return best;
  }

  Fit refined(const Disc& disc, Effort effort) const {
    return refined(disc, effort, [](const Fit&) { return false; });
  }

  float variance() const { return squares / (count - static_cast<int>(Model::kCount)); }

  Parameters p;
  float squares, count;  // the weighted sum of the squared errors, and of the weights
};

}  // namespace edgefold::corners
