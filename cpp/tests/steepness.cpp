#include "measure/steepness.hpp"

#include <random>

#include "measure/luma.hpp"
#include "tests/check.hpp"

namespace edgefold {

TEST_ON_EACH_ISA(steepness_sums_fourth_powers_and_skips_missing_pixels) {
  constexpr Index kHeight = 43, kWidth = 37, kSide = 16, kCells = 3;
  measure::Luma image{kHeight, kWidth, std::vector<float>(kHeight * kWidth)};
  std::mt19937 random(0);
  for (float& value : image.values) value = static_cast<float>(random() % 1000) / 1000;
  image.values[8 * kWidth + 5] = NAN;

  double expected[kCells * kCells] = {};
  for (Index y = 0; y + 2 < kHeight; y += 8) {
    for (Index x = 0; x + 2 < kWidth; ++x) {
      const float* const at = &image.values[y * kWidth + x];
      const double term = std::pow(std::hypot(at[2] - *at, at[2 * kWidth] - *at), 4);
      if (!std::isnan(term)) expected[y / kSide * kCells + x / kSide] += term;
    }
  }
  float found[kCells * kCells];
  measure_steepness(image.tile(), Statistics{}, kSide, found);
  for (Index i = 0; i < kCells * kCells; ++i) CHECK_NEAR(found[i], expected[i], 1e-4 * expected[i]);
}

}  // namespace edgefold
