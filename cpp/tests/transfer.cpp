// Transfer curves, against the encoding formulas of their standards.
#include "image/transfer.hpp"

#include <functional>

#include "image/pixel_kernels.hpp"
#include "tests/check.hpp"
#include "tests/planes.hpp"

namespace edgefold::tests {
namespace {

constexpr double kWhite = 1023;

struct Standard {
  const char* name;
  Transfer transfer;
  std::function<double(double)> encode;
};

std::vector<Standard> standards() {
  std::vector<double> cubes;
  for (int i = 0; i <= 4000; ++i) cubes.push_back(3 + 5 * std::pow(i / 4000.0, 3));
  return {
      {"sRGB", Transfer::srgb(kWhite),
       [](double l) { return l < 0.0031308 ? 12.92 * l : 1.055 * std::pow(l, 1 / 2.4) - 0.055; }},
      {"gamma", Transfer::power(1.8, kWhite), [](double l) { return std::pow(l, 1 / 1.8); }},
      {"BT.709", Transfer::bt709(kWhite),
       [](double l) { return l < 0.018054 ? 4.5 * l : 1.099297 * std::pow(l, 0.45) - 0.099297; }},
      {"PQ", Transfer::pq(kWhite),
       [](double l) {
         const double y = std::pow(l, 0.1593017578125);
         return std::pow((0.8359375 + 18.8515625 * y) / (1 + 18.6875 * y), 78.84375);
       }},
      {"HLG", Transfer::hlg(kWhite),
       [](double l) {
         return l < 1.0 / 12 ? std::sqrt(3 * l)
                             : 0.17883277 * std::log(12 * l - 0.28466892) + 0.55991073;
       }},
      {"sampled", Transfer::sampled(cubes, kWhite), [](double l) { return std::cbrt(l); }}};
}

}  // namespace

TEST(curves_follow_their_standards_both_ways) {
  for (const auto& [name, transfer, encode] : standards()) {
    for (double light = 1; light > 1e-5; light *= 0.93) {
      const Note note(name, " at ", light);
      CHECK_NEAR(transfer.to_stored(light), kWhite * encode(light), 0.01);
      CHECK_NEAR(transfer.to_light(kWhite * encode(light)), light, 1e-4 * light + 1e-7);
    }
    CHECK(std::isnan(transfer.to_light(NAN)) && std::isfinite(transfer.to_light(1e300)));
  }
  CHECK(Transfer().is_linear() && Transfer().to_light(-7) == -7);
}

TEST_ON_EACH_ISA(rows_are_decoded_as_single_values_are) {
  std::mt19937 random;
  for (const auto& [name, transfer, encode] : standards()) {
    for (Index width = 1; width <= kSmallWidths; ++width) {
      const Note note(name, " at width ", width);
      std::vector<float> values = draw(random, width + 1);
      if (width > 2) values[1] = NAN;
      std::vector<float> light = values;
      kernels<PixelKernels>().linearise({&transfer.curve(), 0.5f, 0.5f}, light.data(), width);
      for (Index x = 0; x < width; ++x)
        CHECK_NEAR(light[x], transfer.to_light(kWhite * (0.5 * values[x] + 0.5)), 1e-4);
      CHECK(light[width] == values[width]);
    }
  }
}

}  // namespace edgefold::tests
