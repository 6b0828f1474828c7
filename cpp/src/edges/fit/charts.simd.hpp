// From a vector of patches' coordinates to their parameters, each by its own cell's charts.
#pragma once

#include "edges/fit/tables.hpp"
#include "simd/gathers.hpp"
#include "simd/shorts.hpp"

namespace edgefold {
namespace {

EDGEFOLD_INLINE void load_constants(const CleanCell* cells, Ints cell, Floats* constants) {
  const Indices at(cell * static_cast<int>(sizeof(CleanCell) / sizeof(float)));
  gather_four<2>(cells->constants, at.of, constants);
}

// The terms of a vector of patches as shorts: eight of one patch in each quad.
struct Terms {
  Floats groups[CleanCell::kTermGroups][4];

  // They are in the order of manifold/chart.hpp. A cubic extrapolates badly, so beyond the cell's
  // rim only the linear terms go on.
  EDGEFOLD_INLINE void set(const Floats* coordinates) {
    constexpr int n = kStepComponents;
    Floats held[n], squares[n * (n + 1) / 2], last;
    int count = 0;
    const auto add = [&](Floats a, Floats b) EDGEFOLD_IN_PLACE {
      // Adding this leaves the rounded product in the last bits.
      const Floats term = fma(a, b, Floats(0x1.8p23f));
      if (count % 2 && count < CleanCell::kTerms) {
        Floats* const group = groups[count / 8];
        group[count / 2 % 4] = as_floats((as_ints(last) & 0xffff) | as_ints(term) << 16);
        if (count % 8 == 7) transpose_within_quads(group);
      }
      last = term, ++count;
    };
    add(1, CleanCell::kTermScale);
    EDGEFOLD_UNROLL(4)
    for (int j = 0; j < n; ++j) {
      add(coordinates[j], CleanCell::kTermScale);
      held[j] = clamp(coordinates[j], -CleanCell::kRim, CleanCell::kRim);
    }
    EDGEFOLD_UNROLL(4)
    for (int j = 0; j < n; ++j) {
      EDGEFOLD_UNROLL(4)
      for (int k = 0; k <= j; ++k) {
        squares[j * (j + 1) / 2 + k] = held[k] * (held[j] * CleanCell::kTermScale);
        add(held[k], held[j] * CleanCell::kTermScale);
      }
    }
    EDGEFOLD_UNROLL(4)
    for (int j = 0; j < n; ++j) {
      EDGEFOLD_UNROLL(10)
      for (int k = 0; k < (j + 1) * (j + 2) / 2; ++k) add(squares[k], held[j]);
    }
  }

  EDGEFOLD_INLINE Ints of(int lane, int group) const {
    return as_ints(
        repeat_quad(reinterpret_cast<const float*>(&groups[group][lane % 4]) + lane / 4 * 4));
  }
};

// A vector of a chart has a quad for each of several outputs, so that sums need few shuffles.
EDGEFOLD_INLINE void evaluate_charts(const CleanCells& table, const std::int32_t* cell,
                                     const Terms& terms, Floats* outputs) {
  constexpr int kVectors = (CleanCell::kOutputs + kQuads - 1) / kQuads;
  Floats sums[kVectors][kQuads];
  EDGEFOLD_UNROLL(1)
  for (unsigned quad = 0; quad < kQuads; ++quad) {
    Ints own[kVectors][4];
    EDGEFOLD_UNROLL(4)
    for (int i = 0; i < 4; ++i) {
      const auto& chart = table.cells[cell[4 * quad + i]].chart;
      EDGEFOLD_UNROLL(4)
      for (int group = 0; group < CleanCell::kTermGroups; ++group) {
        const Ints some = terms.of(4 * quad + i, group);
        EDGEFOLD_UNROLL(7)
        for (int k = 0; k < kVectors; ++k) {
          const Ints weights = *reinterpret_cast<const Ints*>(chart[group][k * kQuads]);
          own[k][i] = group ? add_products_of_pairs(own[k][i], some, weights)
                            : multiply_pairs(some, weights);
        }
      }
    }
    EDGEFOLD_UNROLL(7)
    for (int k = 0; k < kVectors; ++k)
      sums[k][quad] = to_floats(sums_within_quads(own[k][0], own[k][1], own[k][2], own[k][3]));
  }
  EDGEFOLD_UNROLL(7)
  for (int output = 0; output < CleanCell::kOutputs; ++output) {
    if (output % kQuads == 0) transpose_quads(sums[output / kQuads], 1);
    outputs[output] = sums[output / kQuads][output % kQuads] * table.chart_units[output];
  }
}

}  // namespace
}  // namespace edgefold
