// What the fine points of a path say of the soft points on their edges.
#include <set>

#include "edges/tuning.hpp"
#include "simd/dispatch.hpp"
#include "tests/blocks.hpp"
#include "tests/check.hpp"
#include "tests/points.hpp"

namespace edgefold::tests {
namespace {

constexpr double kHalfCircle = 3.14159265358979;
constexpr int kSide = 24;  // coarse pixels, each with a soft point of its own or none

std::int32_t fixed(double place) {
  return static_cast<std::int32_t>(std::ldexp(place, Point::kFractionBits));
}

struct Verdict : Decisions {
  bool repeats, objects;

  Verdict(const PlainPoint& fine, const SoftPoint& soft) {
    const double across =
        (fine.x - std::ldexp(soft.x, -Point::kFractionBits)) * std::cos(soft.direction) -
        (fine.y - std::ldexp(soft.y, -Point::kFractionBits)) * std::sin(soft.direction);
    const double turn = std::remainder(fine.direction - soft.direction, 2 * kHalfCircle);
    repeats =
        !above(std::abs(turn), kHalfCircle / 4) && !above(std::abs(across), 1.5 * soft.blur + 1);
    const bool is_detail = !above(fine.width, 0.6 * soft.blur) &&
                           above(fine.contrast, 0.15 * soft.contrast) &&
                           (soft.fits_badly > 0 || (repeats && !above(fine.position_std, 0.25)));
    const bool is_surer =
        above(soft.position_std, 2 * fine.position_std) && !above(fine.width, tuning::kWidestWidth);
    objects = is_detail || (repeats && (soft.yields > 0 || is_surer));
  }
};

}  // namespace

TEST_ON_EACH_ISA(meeting_soft_points_matches_its_twin) {
  std::mt19937 random(5);
  const auto between = [&](float low, float high) {
    return std::uniform_real_distribution<float>(low, high)(random);
  };
  int repeats = 0, objections = 0;
  for (int count = 1; count < kSide * kSide; count += count < kSmallWidths ? 1 : 61) {
    // Point i of the path lies in coarse pixel i.
    std::vector<Point> points(count);
    std::vector<SoftPoint> soft(count);
    std::vector<std::int32_t> map(kSide * kSide, -1),
        entries(count + 2 * path::kPadding, path::kLast | path::kSilent);
    for (int i = 0; i < count; ++i) {
      const double x = 4 * (i % kSide) + between(0, 3), y = 4 * (i / kSide) + between(0, 3);
      const auto doubt = static_cast<std::uint16_t>(between(15, 20) * 2048);
      points[i] = {
          fixed(x), fixed(y), between(-1, 1), between(0.3f, 5), between(0, 1), doubt, 0, 0, 0,
          0,        0};
      soft[i] = {fixed(x + between(-7, 7)),
                 fixed(y + between(-7, 7)),
                 between(-1, 1),
                 between(2, 6),
                 between(0, 2),
                 between(0, 1),
                 static_cast<float>(random() % 4 == 0),
                 static_cast<float>(random() % 4 == 0)};
      map[i] = random() % 4 ? i : -1;
      entries[path::kPadding + i] = i | (random() % 8 ? 0 : path::kSilent);
    }
    std::vector<std::int32_t> overruled(count + kMaxLanes), place = overruled, owner = overruled;
    Meetings met{overruled.data(), place.data(), owner.data()};
    kernels<ChainKernels>().meet(points.data(), entries.data() + path::kPadding, count,
                                 {map.data(), kSide, kSide, kSide, 0, 0, soft.data()}, met);

    CHECK(std::equal(place.begin(), place.begin() + met.count, owner.begin()));
    const std::set<int> same(place.begin(), place.begin() + met.count),
        against(overruled.begin(), overruled.begin() + met.overruled_count);
    for (int i = 0; i < count; ++i) {
      const bool heard = map[i] >= 0 && !(entries[path::kPadding + i] & path::kSilent);
      const Verdict verdict(PlainPoint(points[i]), soft[i]);
      if (verdict.close) continue;
      CHECK((same.count(i) > 0) == (heard && verdict.repeats));
      CHECK((against.count(i) > 0) == (heard && verdict.objects));
    }
    repeats += met.count, objections += met.overruled_count;
  }
  CHECK(repeats > 500 && objections > 500);
}

}  // namespace edgefold::tests
