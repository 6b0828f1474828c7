#include "edges/fit/step_manifold.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace edgefold {
namespace {

using Weights = std::array<std::int16_t, StepCell::kPixels>;

// See StepCell::Half. Rounding the running sum keeps the total at zero.
Weights to_shorts(const float* filter) {
  Weights weights{};
  const double mean = std::accumulate(filter, filter + weights.size(), 0.0) / weights.size();
  double sum = 0;
  for (std::int16_t& weight : weights) {
    const long before = std::lround(sum);
    sum += (*filter++ - mean) * 0x1p15;
    weight = static_cast<std::int16_t>(std::lround(sum) - before);
  }
  return weights;
}

// The finest unit for an output's coefficients in which none overflows, and no sum of terms can.
float unit_of(const float* charts, int cells, int output) {
  constexpr int kTerms = StepCell::kTerms;
  float unit = 1e-20f;
  for (int cell = 0; cell < cells; ++cell) {
    const float* const chart = charts + (cell * StepCell::kOutputs + output) * kTerms;
    float sum = 0;
    for (int k = 0; k < kTerms; ++k) {
      sum += std::abs(chart[k]) *
             (k <= StepCell::kComponents ? StepCell::kFarthest : std::pow(StepCell::kRim, 3.0f));
      unit = std::max({unit, std::abs(chart[k]) / 32767, sum * StepCell::kTermScale / 2e9f});
    }
  }
  return unit;
}

}  // namespace

StepManifold::StepManifold(int cells, const float* filters, const float* charts,
                           const float* constants, const std::uint8_t* lookup, const int* bins,
                           const float* bounds) {
  constexpr int kSide = StepCell::kSide;
  constexpr int kGroup = StepCell::kTerms / StepCell::kTermGroups;
  float units[StepCell::kOutputs];
  for (int output = 0; output < StepCell::kOutputs; ++output) {
    units[output] = unit_of(charts, cells, output);
    table_.chart_units[output] = units[output] / StepCell::kTermScale;
  }
  table_.cells = cells_.zeroed(cells);
  for (StepCell* cell = cells_.data(); cell < cells_.data() + cells; ++cell) {
    for (int k = 0; k <= StepCell::kComponents; ++k) {
      const Weights weights = to_shorts(filters);
      for (int y = 0; y < kSide; ++y) {
        const int half = 2 * y / kSide, row = half ? kSide - 1 - y : y;
        for (int x = 0; x < kSide; ++x) {
          cell->filters[0][half][k][row * kSide + x] = weights[y * kSide + x];
          cell->filters[1][half][k][row * kSide + x] = weights[x * kSide + y];
        }
      }
      filters += StepCell::kPixels;
    }
    for (int output = 0; output < StepCell::kOutputs; ++output) {
      for (int k = 0; k < StepCell::kTerms; ++k)
        cell->chart[k / kGroup][output][k % kGroup] =
            static_cast<std::int16_t>(std::lround(*charts++ / units[output]));
    }
    for (int k = 0; k <= StepCell::kCurvatureNoise; ++k) cell->constants[k] = *constants++;
  }

  std::size_t entries = 1;
  for (int axis = 0; axis < StepTable::kAxes; ++axis) {
    entries *= table_.bins[axis] = bins[axis];
    table_.lowest[axis] = bounds[2 * axis];
    table_.bins_per_unit[axis] = bins[axis] / (bounds[2 * axis + 1] - bounds[2 * axis]);
  }
  lookup_.assign(lookup, lookup + entries);

  lookup_.resize(entries + 3);  // entries are read as 32 bits
  table_.lookup = lookup_.data();
  const auto is_cell = [&](int cell) { return cell < cells; };
  if (entries == 0 || !std::all_of(lookup_.begin(), lookup_.end(), is_cell)) {
    throw std::invalid_argument("the step manifold's lookup names a cell that it does not have");
  }
}

}  // namespace edgefold
