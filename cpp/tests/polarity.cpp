// The side that a colour edge takes, on outlines whose true side is known.
#include "edges/chains/polarity.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "simd/dispatch.hpp"
#include "tests/check.hpp"

namespace edgefold::tests {
namespace {

constexpr double kOneTurn = 6.283185307179586;

struct SidedPoint {
  double x, y, true_direction;
  float luma;
  bool reversed;
};

// The indices of the points that end up facing the wrong way.
std::vector<int> left_reversed(const std::vector<SidedPoint>& given) {
  constexpr int kCurvature = 100;
  const int count = static_cast<int>(given.size());
  PointStore store;
  store.reset({0, 0, 16, 16}, true);
  const auto write = [&](PointTable& table, int first) {
    const PointRows rows = table.extend(first, count + kMaxLanes, true);
    for (int i = 0; i < count; ++i) {
      Point& point = rows.points[i] = {};
      point.x = std::lround(std::ldexp(given[i].x, Point::kFractionBits));
      point.y = std::lround(std::ldexp(given[i].y, Point::kFractionBits));
      point.direction =
          std::remainder(given[i].true_direction + given[i].reversed * kOneTurn / 2, kOneTurn);
      point.curvature = given[i].reversed ? -kCurvature : kCurvature;
      rows.keys[i] = given[i].reversed ? key::kTurn / 2 : 0;
      rows.lumas[i] = given[i].luma;
    }
    return count;
  };
  store.add(0, write, nullptr);
  agree_on_polarity(store);

  std::vector<int> reversed;
  for (int i = 0; i < count; ++i) {
    const Point& point = store.rows().points[i];
    const double along = std::cos(point.direction - given[i].true_direction);
    CHECK_NEAR(std::abs(along), 1, 1e-6);
    CHECK(point.curvature == (along > 0 ? kCurvature : -kCurvature));
    CHECK((store.rows().keys[i] == 0) == (along > 0));
    if (along < 0) reversed.push_back(i);
  }
  return reversed;
}

TEST(each_doubtful_ring_takes_the_side_that_its_luma_favours) {
  std::mt19937 random(5);
  for (double centre = 50.2; centre < 85; centre += 1.1) {
    const Note note("centre ", centre);
    std::vector<SidedPoint> points;
    for (int ring = 0; ring < 10; ++ring) {
      std::set<std::pair<long, long>> taken;
      for (double angle = 0, radius = 8 + 4 * ring; angle < kOneTurn; angle += 0.3 / radius) {
        const double x = centre + radius * std::cos(angle), y = 50 - radius * std::sin(angle);
        if (!taken.insert({std::lround(x), std::lround(y)}).second) continue;
        // Most points face the wrong way, but with far less luma.
        const bool reversed = random() % 5 < 3;
        points.push_back({x, y, angle + ring * kOneTurn / 2, reversed ? 0.05f : 0.9f, reversed});
      }
    }
    std::shuffle(points.begin(), points.end(), random);
    CHECK(left_reversed(points).empty());
  }
}

TEST(a_run_stops_at_a_gap_a_crossing_or_a_sure_point) {
  const double up = kOneTurn / 4;
  const std::vector<SidedPoint> points = {
      {3, 0, up, 0.9f, false}, {4, 1, up, 0.1f, true},  // is outvoted
      {6, 1, up, 0.1f, true},                           // beyond a gap
      {2, 0, 0, 0.1f, true},                            // crosses
      {3, 1, up, 1.0f, true},                           // is sure
  };
  CHECK(left_reversed(points) == std::vector<int>{2, 3, 4});
}

}  // namespace
}  // namespace edgefold::tests
