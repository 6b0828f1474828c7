#include "tests/windows.hpp"

#include <numeric>

#include "edges/tuning.hpp"

namespace edgefold::tests::twin {
namespace {

constexpr int kUnknowns = 1 + kStepFilters;

// Fills holes with the mean and lone step that best fit the rest. Returns the least pivot.
double fill_holes(Window& window, const std::vector<Window>& filters, double prior) {
  const auto basis = [&](int k, int i) { return k == 0 ? 1.0 / kWindowSide : filters[k - 1][i]; };
  double normal[kUnknowns][kUnknowns + 1] = {}, least_pivot = 1;
  for (int j = 0; j < kUnknowns; ++j) {
    normal[j][j] = j > 1 ? prior : 1e-6;  // the mean and the contrast are free
    for (int i = 0; i < kWindowPixels; ++i) {
      for (int k = 0; k <= kUnknowns && !std::isnan(window[i]); ++k)
        normal[j][k] += basis(j, i) * (k < kUnknowns ? basis(k, i) : window[i]);
    }
  }
  for (int j = 0; j < kUnknowns; ++j) {  // Gauss and Jordan
    least_pivot = std::min(least_pivot, normal[j][j]);
    for (int row = 0; row < kUnknowns; ++row) {
      const double factor = row == j ? 0 : normal[row][j] / normal[j][j];
      for (int k = 0; k <= kUnknowns; ++k) normal[row][k] -= factor * normal[j][k];
    }
  }
  for (int i = 0; i < kWindowPixels; ++i) {
    if (!std::isnan(window[i])) continue;
    window[i] = 0;
    for (int k = 0; k < kUnknowns; ++k)
      window[i] += basis(k, i) * normal[k][kUnknowns] / normal[k][k];
  }
  return least_pivot;
}

}  // namespace

Folding::Folding(bool steep, double shift, double tangent, Decisions& decisions)
    : flip_u(tangent < 0 && steep ? -1 : 1), flip_v(tangent < 0 && !steep ? -1 : 1) {
  const double crossing = flip_u * shift - std::abs(tangent) / 2;
  decisions.close |= std::abs(crossing - std::round(crossing)) < 1e-4;
  centre =
      std::floor(std::clamp<double>(crossing, -tuning::kLargestShift, tuning::kLargestShift)) + 0.5;
  offset = crossing - centre;
}

Window window_of(const BlockCase& scene, const Peaks& peaks, int i, const Folding& folding) {
  const Place own = Place::of(peaks.pixel[i], peaks.steep[i] > 0);
  constexpr double kMiddle = (kWindowSide - 1) / 2.0;
  Window window{};
  for (int j = 0; j < kWindowPixels; ++j) {
    const Place at =
        own.moved(folding.flip_u * static_cast<int>(folding.centre + j % kWindowSide - kMiddle),
                  folding.flip_v * static_cast<int>(0.5 + j / kWindowSide - kMiddle));
    for (int k = 0; k < scene.block.channels; ++k)
      window[j] += peaks.mix[k][i] * (scene.pixel(at.y, at.x, k) - scene.pixel(own.y, own.x, k));
  }
  return window;
}

Projection::Projection(Window window, const std::vector<Window>& filters, double prior) {
  for (const double value : window) pixels += !std::isnan(value);
  if (pixels < kWindowPixels) inflation = 1 / std::sqrt(fill_holes(window, filters, prior));
  const double mean = std::accumulate(window.begin(), window.end(), 0.0) / kWindowPixels;
  for (const double value : window)
    energy += (value - mean) * (value - mean), largest = std::max(largest, std::abs(value));
  for (const Window& filter : filters)
    dots.push_back(std::inner_product(filter.begin(), filter.end(), window.begin(), 0.0));
  for (int k = 0; k < kStepFilters; ++k) step_energy += dots[k] * dots[k];
  variance = std::max(energy - step_energy, 0.0) / std::max(pixels - kUnknowns, 1);
}

}  // namespace edgefold::tests::twin
