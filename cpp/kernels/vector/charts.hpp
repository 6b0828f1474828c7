// From a vector of patches' coordinates to their parameters, each by its own cell's charts.
#pragma once

#include "kernels/edge_kernels.hpp"
#include "kernels/vector/sideways.hpp"

namespace edgefold {
namespace {

EDGEFOLD_INLINE void load_constants(const StepCell* cells, Ints cell, Floats* constants) {
  const Indices at(cell * static_cast<int>(sizeof(StepCell) / sizeof(float)));
  gather_four<2>(cells->constants, at.of, constants);
}

// Terms are in the order of manifold/chart.hpp. A cubic extrapolates badly, so beyond the cell's
// rim only the linear terms go on.
EDGEFOLD_INLINE void evaluate_charts(const StepCell* cells, const std::int32_t* cell,
                                     const Floats* coordinates, Floats* outputs) {
  constexpr int n = StepCell::kComponents;
  Floats terms[StepCell::kTerms], held[n];
  terms[0] = 1;
  for (int j = 0; j < n; ++j) {
    terms[1 + j] = coordinates[j];
    held[j] = clamp(coordinates[j], -1.1f, 1.1f);
  }
  int next = 1 + n;
#pragma GCC unroll 4
  for (int j = 0; j < n; ++j) {
#pragma GCC unroll 4
    for (int k = 0; k <= j; ++k) terms[next++] = held[k] * held[j];
  }
#pragma GCC unroll 4
  for (int j = 0; j < n; ++j) {
#pragma GCC unroll 10
    for (int k = 0; k < (j + 1) * (j + 2) / 2; ++k) {
      if (next < StepCell::kTerms) terms[next++] = terms[1 + n + k] * held[j];
    }
  }
  for (int first = 0; first < StepCell::kTerms; first += kLanes) transpose(terms + first);

  Floats sums[StepCell::kOutputs][kQuads];
#pragma GCC unroll 1
  for (int quad = 0; quad < kQuads; ++quad) {
#pragma GCC unroll 7
    for (int output = 0; output < StepCell::kOutputs; ++output) {
      const auto of = [&](int lane) EDGEFOLD_IN_PLACE {
        const float* const chart = cells[cell[lane]].chart[output];
        Floats sum = terms[lane] * load(chart);
        for (int k = kLanes; k < StepCell::kTerms; k += kLanes)
          sum += terms[k + lane] * load(chart + k);
        return sum;
      };
      sums[output][quad] =
          sums_within_quads(of(4 * quad), of(4 * quad + 1), of(4 * quad + 2), of(4 * quad + 3));
    }
  }
  for (int output = 0; output < StepCell::kOutputs; ++output)
    outputs[output] = sums_of_quads(sums[output]);
}

}  // namespace
}  // namespace edgefold
