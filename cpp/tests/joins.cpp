// The search for joins against a plain loop over all pairs.
#include "contours/joins.hpp"

#include <map>

#include "contours/tuning.hpp"
#include "tests/check.hpp"
#include "tests/planes.hpp"

namespace edgefold::tests {

TEST_ON_EACH_ISA(joins_match_their_twin) {
  using namespace tuning;
  constexpr double kDoubt = 2e-3;  // px; a gap this near a limit may go either way
  std::mt19937 random;
  for (const int count : {1, 2, 17, 700}) {
    std::vector<double> x(count), y(count);
    std::vector<float> direction(count), blur(count);
    Contours lone;
    for (int i = 0; i < count; ++i) {
      x[i] = std::round(draw(random) * 8 * (count + 100)) / 256, y[i] = random() % 9000 / 256.0;
      direction[i] = 3.14f * draw(random), blur[i] = 1.5f + 1.4f * draw(random);
      lone.order.push_back(i), lone.offsets.push_back(i + 1), lone.closed.push_back(false);
    }
    std::map<std::pair<int, int>, float> found;
    for (const Join& join :
         find_joins(lone, {x.data(), y.data(), direction.data(), blur.data(), count, 1},
                    Gaps::between_ends, 1))
      found[{join.from, join.to}] = join.cost;

    for (int a = 0; a < count; ++a) {
      for (int b = 0; b < count; ++b) {
        const double dx = x[b] - x[a], dy = y[b] - y[a], gap = std::hypot(dx, dy),
                     both_x = std::sin(direction[a]) + std::sin(direction[b]),
                     both_y = std::cos(direction[a]) + std::cos(direction[b]),
                     forward = (dx * both_x + dy * both_y) / 2,
                     cost = gap + kDetourCost * (gap - forward),
                     reach = std::max(kLeastReach, kReachInBlurs * std::min(blur[a], blur[b])) +
                             1 / kPointsPerEarnedPixel,
                     taper = std::hypot(dx + reach * both_x, dy + reach * both_y) - gap,
                     margin =
                         std::min({reach - cost, forward + kScatter, taper - kLeastTaper * reach});
        const auto join = found.find({a, b});
        if (std::abs(margin) > kDoubt) CHECK((join != found.end()) == (margin > 0 && a != b));
        if (join != found.end()) CHECK_NEAR(join->second, cost, kDoubt);
      }
    }
  }
}

}  // namespace edgefold::tests
