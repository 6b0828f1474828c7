// Strokes against their geometry, and tables against printf.
#include <cstdio>

#include "output/csv.hpp"
#include "output/segments.hpp"
#include "tests/check.hpp"
#include "tests/planes.hpp"

namespace edgefold::tests {

TEST_ON_EACH_ISA(a_stroke_matches_its_twin) {
  constexpr Index kHeight = 9;
  constexpr int kColour[] = {255, 0, 90};
  std::mt19937 random;
  for (Index width = 1; width <= kSmallWidths; ++width) {
    std::vector<std::uint8_t> before(3 * kHeight * width);
    for (std::uint8_t& value : before) value = static_cast<std::uint8_t>(random());
    const double x = width * (0.5 + 0.6 * draw(random)), y = 4 + 6 * draw(random),
                 thickness = 2.2 + 2 * draw(random);
    const float turn = 3 * draw(random), c = std::cos(turn), s = std::sin(turn),
                half = 6 + 6 * draw(random), opacity = 0.8f;
    std::vector<std::uint8_t> after = before;
    output::Ink ink({after.data(), width, kHeight}, thickness);
    ink.add(x, y, {c, s, half, output::packed_colour(kColour[0], kColour[1], kColour[2])}, opacity);
    ink.add(x, y, {c, s, half, 0}, opacity / 2);  // covers less, and so is lost
    ink.blend();
    for (Index i = 0; i < 3 * kHeight * width; ++i) {
      const double dx = i / 3 % width - x, dy = i / 3 / width - y,
                   along = std::clamp<double>(dx * c + dy * s, -half, half),
                   overlap = thickness / 2 + 0.5 - std::hypot(dx - along * c, dy - along * s),
                   share = opacity * std::clamp(overlap, 0.0, std::min(thickness, 1.0));
      CHECK_NEAR(after[i], before[i] + share * (kColour[i % 3] - before[i]),
                 share > 0.01 ? 1.01 : 3);
      if (overlap < -0.01) CHECK(after[i] == before[i]);
    }
  }
}

TEST_ON_EACH_ISA(a_table_matches_printf) {
  std::mt19937 random;
  for (const int rows : {1, 7, 127, 300}) {
    std::vector<double> values(rows);
    std::string expected;
    for (double& value : values) {
      value = (random() % 2 ? 1 : -1) * std::pow(10, 1.5 + 5.5 * draw(random));
      const int decimals =
          std::max(4 - static_cast<int>(std::floor(std::log10(std::abs(value)))), 0);
      char line[64];
      std::snprintf(line, sizeof line, "%.4f,%.*f\n", value, decimals, value);
      expected += line;
    }
    Buffer<char> memory;
    CHECK(output::format_csv({{values.data(), 4, false}, {values.data(), 5, true}}, rows, memory) ==
          expected);
  }
}

}  // namespace edgefold::tests
