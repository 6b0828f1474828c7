// Levenberg and Marquardt's method, for fitting a model to pixels.
#pragma once

#include <array>
#include <limits>

#include "simd/dispatch.hpp"

namespace edgefold {

// The normal equations of n parameters: the lower triangle of the sums of products of the model's
// slopes and, last, its error.
template <int n, class Real = float>
struct Equations {
  struct Solution {
    std::array<Real, n> step;
    Real gain;  // about how much less the squared error will be; NaN if they are singular
  };

  static constexpr int at(int row, int column) { return row * (row + 1) / 2 + column; }
  Real squares() const { return gram[at(n, n)]; }
  void rule_out() { gram[at(n, n)] = std::numeric_limits<Real>::infinity(); }

  void add(const std::array<Real, n>& slopes, Real error) {
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= i; ++j) gram[at(i, j)] += slopes[i] * slopes[j];
      gram[at(n, i)] += error * slopes[i];
    }
    gram[at(n, n)] += error * error;
  }

  // By L D L^T, unrolled: a library's solver would take longer than the kernel does. Factoring the
  // error's row too is the forward substitution.
  Solution solve(Real damping) const {
    Real lower[at(n, n)], inverse[n];
    Solution solution{{}, 0};
    EDGEFOLD_UNROLL(16)
    for (int i = 0; i <= n; ++i) {
      Real scaled[n], taken = 0;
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

  Real gram[at(n + 1, 0) + kMaxLanes];
};

// Improves `best`, while a step promises to remove `least_share` of its squared error, and returns
// that error. linearise(parameters, equations) writes those. admit(trial, promised_error) may bound
// a trial, and ends the search by returning false.
template <class Real, std::size_t n, class Linearise, class Admit>
Real minimise(std::array<Real, n>& best, int most_steps, Real least_share, Linearise linearise,
              Admit admit) {
  Equations<static_cast<int>(n), Real> equations[2];
  linearise(best, equations[0]);
  Real damping = 1e-3f;
  int now = 0;
  for (int round = 0; round < most_steps; ++round) {
    const Real squares = equations[now].squares();
    const auto [step, gain] = equations[now].solve(damping);
    if (!(gain > least_share * squares)) break;
    std::array<Real, n> trial = best;
    for (std::size_t k = 0; k < n; ++k) trial[k] += step[k];
    if (!admit(trial, squares - gain)) break;
    linearise(trial, equations[1 - now]);
    const bool better = equations[1 - now].squares() < squares;
    if (better) best = trial, now = 1 - now;
    damping *= better ? 0.3f : 20;
  }
  return equations[now].squares();
}

}  // namespace edgefold
