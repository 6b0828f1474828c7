#include "edges/step_manifold.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace edgefold {
namespace {

// See StepCell::Filters.
std::int16_t to_short(float weight) {
  return static_cast<std::int16_t>(std::lround(std::clamp(weight, -0.999f, 0.999f) * 0x1p15f));
}

}  // namespace

StepManifold::StepManifold(int cells, const float* filters, const float* charts,
                           const float* constants, const std::uint8_t* lookup, const int* bins,
                           const float* bounds) {
  constexpr int kSide = StepCell::kSide;
  table_.cells = cells_.zeroed(cells);
  for (StepCell* cell = cells_.data(); cell < cells_.data() + cells; ++cell) {
    for (int k = 0; k <= StepCell::kComponents; ++k) {
      for (int i = 0; i < StepCell::kPixels; ++i) {
        cell->filters[0][k][StepCell::place_of(i)] = to_short(filters[i]);
        cell->filters[1][k][StepCell::place_of(i)] =
            to_short(filters[i % kSide * kSide + i / kSide]);
      }
      filters += StepCell::kPixels;
    }
    for (auto& output : cell->chart) {
      for (float& coefficient : output) coefficient = *charts++;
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

  table_.lookup = lookup_.data();
  const auto is_cell = [&](int cell) { return cell < cells; };
  if (lookup_.empty() || !std::all_of(lookup_.begin(), lookup_.end(), is_cell)) {
    throw std::invalid_argument("the step manifold's lookup names a cell that it does not have");
  }
}

}  // namespace edgefold
