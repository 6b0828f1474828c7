#include "edges/fit/edge_manifold.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace edgefold {
namespace {

constexpr int kChartRows = CleanCell::kOutputs + 1;  // the last is only for Manifold.project
constexpr int kConstants = CleanCell::kCurvatureNoise + 1;
constexpr std::ptrdiff_t kAnySize = -1;

void require(bool holds, std::string_view name, const char* what) {
  if (!holds) throw std::invalid_argument("the edge manifold's " + std::string(name) + " " + what);
}

// Returns the filters that follow. Rounding the running sum keeps each one's total at zero.
template <int kCount>
const float* pack_filters(const float* filter, CellFilters<kCount>& to) {
  const auto put = [&](int k, int pixel, long weight) {
    for (const int transposed : {0, 1}) {
      const int y = transposed ? pixel % kWindowSide : pixel / kWindowSide,
                x = transposed ? pixel / kWindowSide : pixel % kWindowSide;
      const int half = 2 * y / kWindowSide, row = half ? kWindowSide - 1 - y : y;
      to.halves[transposed][half][row][k][x] = static_cast<std::int16_t>(weight);
    }
  };
  for (int k = 0; k < kCount; ++k, filter += kWindowPixels) {
    const double mean = std::accumulate(filter, filter + kWindowPixels, 0.0) / kWindowPixels;
    require(std::inner_product(filter, filter + kWindowPixels, filter, 0.0) < 1.001, "filters",
            "must have norms of at most 1");
    double sum = 0;
    for (int i = 0; i < kWindowPixels; ++i) {
      const long before = std::lround(sum);
      sum += (filter[i] - mean) * 0x1p15;
      put(k, i, std::lround(sum) - before);
    }
  }
  for (int i = 0; i < kWindowPixels; ++i) put(to.kMean, i, to.kMeanWeight);
  return filter;
}

// From a row of weights for each input, and a row of biases.
template <class Layer>
void pack_layer(const float* values, Layer& to) {
  for (int i = 0; i <= Layer::kInputs; ++i) {
    for (int k = 0; k < Layer::kOutputs; ++k, ++values) {
      const bool is_bias = i == Layer::kInputs;
      const double value =
          std::round(std::ldexp(*values, is_bias ? Layer::kSumBits : Layer::kBits));
      require(std::abs(value) <= (is_bias ? INT32_MAX : INT16_MAX), "layers",
              "hold too large a weight");
      if (is_bias) {
        to.biases[k] = static_cast<std::int32_t>(value);
      } else {
        to.weights[i / 2][k][i % 2] = static_cast<std::int16_t>(value);
      }
    }
  }
}

// The finest unit for an output's coefficients in which none overflows, and no sum of terms can.
float unit_of(const std::vector<float>& charts, int output) {
  constexpr int kTerms = CleanCell::kTerms;
  float unit = 1e-20f;
  for (std::size_t first = output * kTerms; first < charts.size(); first += kChartRows * kTerms) {
    float sum = 0;
    for (int k = 0; k < kTerms; ++k) {
      const float size = std::abs(charts[first + k]);
      sum += size * (k <= kStepComponents ? CleanCell::kFarthest : std::pow(CleanCell::kRim, 3.0f));
      unit = std::max({unit, size / 32767, sum * CleanCell::kTermScale / 2e9f});
    }
  }
  return unit;
}

void pack_charts(const std::vector<float>& charts, CleanCell* cells, float* units) {
  constexpr int kTerms = CleanCell::kTerms, kGroup = kTerms / CleanCell::kTermGroups;
  for (int output = 0; output < CleanCell::kOutputs; ++output) {
    const float unit = unit_of(charts, output);
    units[output] = unit / CleanCell::kTermScale;
    for (std::size_t cell = 0; cell < charts.size() / (kChartRows * kTerms); ++cell) {
      const float* const chart = &charts[(cell * kChartRows + output) * kTerms];
      for (int k = 0; k < kTerms; ++k)
        cells[cell].chart[k / kGroup][output][k % kGroup] =
            static_cast<std::int16_t>(std::lround(chart[k] / unit));
    }
  }
}

}  // namespace

EdgeManifold::EdgeManifold(const std::function<Array(const std::string&)>& array_named) {
  const auto read = [&](const std::string& name, const std::vector<std::ptrdiff_t>& shape) {
    Array array = array_named(name);
    const auto fits = [](auto wanted, auto size) {
      return wanted == kAnySize ? size > 0 && size <= 256 : size == wanted;
    };
    require(std::equal(shape.begin(), shape.end(), array.shape.begin(), array.shape.end(), fits),
            name, "has the wrong shape");
    const auto is_tame = [](float value) { return std::abs(value) < 1e6f; };
    require(std::all_of(array.values.begin(), array.values.end(), is_tame), name,
            "holds NaN or a huge value");
    return array;
  };

  RealCells& real = *real_.zeroed(1);
  const Array real_filters =
      read("real_filters", {RealCells::kCells, RealCells::kFilters, kWindowPixels});
  const float* next = real_filters.values.data();
  for (auto& filters : real.filters) next = pack_filters(next, filters);
  const auto read_layer = [&](const std::string& name, auto& layer) {
    pack_layer(read(name, {layer.kInputs + 1, layer.kOutputs}).values.data(), layer);
  };
  read_layer("first_layer", real.first);
  read_layer("second_layer", real.second);
  read_layer("last_layer", real.last);

  const Array clean_filters = read("clean_filters", {kAnySize, kStepFilters, kWindowPixels});
  const std::ptrdiff_t count = clean_filters.shape[0];
  const Array constants = read("clean_constants", {count, kConstants});
  CleanCell* const cells = cells_.zeroed(count);
  next = clean_filters.values.data();
  for (std::ptrdiff_t cell = 0; cell < count; ++cell) {
    next = pack_filters(next, cells[cell].filters);
    std::copy_n(&constants.values[cell * kConstants], kConstants, cells[cell].constants);
  }
  pack_charts(read("clean_charts", {count, kChartRows, CleanCell::kTerms}).values, cells,
              clean_.chart_units);
  clean_.cells = cells;

  const Array lookup = read("clean_lookup", {kAnySize, kAnySize, kAnySize, kAnySize}),
              bounds = read("clean_bounds", {CleanCells::kAxes, 2});
  require(lookup.values.size() < 1 << 24, "clean_lookup", "is too large");  // a float indexes it
  for (const float cell : lookup.values) {
    require(cell >= 0 && cell < count, "clean_lookup", "names a cell that it does not have");
    lookup_.push_back(static_cast<std::uint8_t>(cell));
  }
  lookup_.resize(lookup_.size() + 3);  // entries are read as 32 bits
  clean_.lookup = lookup_.data();
  for (int axis = 0; axis < CleanCells::kAxes; ++axis) {
    clean_.bins[axis] = static_cast<int>(lookup.shape[axis]);
    clean_.lowest[axis] = bounds.values[2 * axis];
    clean_.bins_per_unit[axis] =
        clean_.bins[axis] / (bounds.values[2 * axis + 1] - bounds.values[2 * axis]);
  }
}

}  // namespace edgefold
