// What a point learns from its neighbours along the edge, and how it is written out.
#include "edges/tuning.hpp"
#include "simd/dispatch.hpp"
#include "tests/blocks.hpp"
#include "tests/check.hpp"
#include "tests/points.hpp"

namespace edgefold::tests {
namespace {

using namespace tuning;
using Chain = std::vector<PlainPoint>;

constexpr double kTurn = 2 * 3.14159265358979;

double turn_between(const PlainPoint& from, const PlainPoint& to) {
  return std::remainder(to.direction - from.direction, kTurn);
}
double distance(const PlainPoint& a, const PlainPoint& b) {
  return std::hypot(a.x - b.x, a.y - b.y);
}

PlainPoint refined(const Chain& chain, int i, Decisions& decisions) {
  const auto at = [&](int links) -> const PlainPoint& {
    return chain[std::clamp(i + links, 0, static_cast<int>(chain.size()) - 1)];
  };
  const PlainPoint& fitted = chain[i];
  PlainPoint own = fitted;
  const auto scanned = fitted.steep ? &PlainPoint::y : &PlainPoint::x,
             other = fitted.steep ? &PlainPoint::x : &PlainPoint::y;

  // The chain's turning replaces the patch's curvature, if the patch could agree.
  const double allowed = 5 * own.curvature_std + 0.002;
  const bool gentle = !decisions.above(std::abs(own.curvature) + allowed / 5, kGentleCurvature);
  const int links = gentle ? kGentleTurningLinks : kTurningLinks;
  const double turn = turn_between(at(-links), fitted) + turn_between(fitted, at(links)),
               change = 2 * std::sin(turn / 2) / distance(at(-links), at(links)) - own.curvature;
  if (chain.size() > 1 && !decisions.above(std::abs(change), allowed)) {
    own.curvature += change;
    own.direction += change * own.direction_slope;
    own.*scanned += std::clamp(change * own.shift_slope, -0.75, 0.75);
  }

  // It then goes toward the arc between its neighbours, unless that is too far to be chance.
  const PlainPoint &before = at(-1), &after = at(1);
  const double span = after.*other - before.*other, share = (fitted.*other - before.*other) / span;
  if (span == 0 || decisions.above(std::abs(share - 0.5), 0.4)) return own;
  const auto gap_in = [&](double PlainPoint::* value) {
    return before.*value + share * (after.*value - before.*value) - fitted.*value;
  };
  const double bulge = std::sin(turn_between(before, after) / 2) * share * (1 - share) *
                       std::pow(distance(before, after), 2) / span,
               gap = gap_in(scanned) + (own.steep ? bulge : -bulge),
               weight = kNeighbourShare *
                        std::max(1 - std::pow(gap / (kNeighbourReach * own.position_std), 2), 0.0);
  own.*scanned += weight * gap;
  own.direction += weight * (share * turn_between(before, after) - turn_between(before, fitted));
  own.width += weight * gap_in(&PlainPoint::width);
  return own;
}

// Points about a pixel apart on an arc. `noise` is in px.
std::vector<Point> arc(std::mt19937& random, int count, double curvature, double noise) {
  const auto magnitude = [&](int least_power, int powers) {
    return static_cast<std::uint16_t>((least_power + 20) * 2048 + random() % (powers * 2048));
  };
  const auto fixed = [&](double place) {
    return static_cast<std::int32_t>(
        std::lround(std::ldexp(place + noise * draw(random), Point::kFractionBits)));
  };
  std::vector<Point> points(count);
  double direction = kTurn * draw(random);
  for (Point& point : points) {
    direction = std::remainder(direction + curvature * (1.1 + 0.3 * draw(random)), kTurn);
    point.x = fixed(500 - std::cos(direction) / curvature);
    point.y = fixed(500 + std::sin(direction) / curvature);
    point.direction = static_cast<float>(std::remainder(direction + noise * draw(random), kTurn));
    point.width = 0.8f + 0.5f * draw(random), point.contrast = 2 + draw(random);
    point.position_std = magnitude(-7, 5), point.misfit = magnitude(-12, 12);
    point.curvature = static_cast<std::int16_t>((curvature + 0.02 * draw(random)) * 0x1p15);
    point.curvature_std = magnitude(-10, 10);
    point.direction_slope = static_cast<std::int16_t>(2 * static_cast<int>(400 * draw(random)) +
                                                      (std::abs(std::sin(direction)) > 0.707));
    point.shift_slope = static_cast<std::int16_t>(2000 * draw(random));
  }
  return points;
}

}  // namespace

TEST_ON_EACH_ISA(refining_a_path_matches_its_twin) {
  constexpr Units kUnits{10.5, -3.25, 2, 37, 0.2f};
  constexpr float kUntouched = 7;
  std::mt19937 random(3);
  int compared = 0, moved = 0;
  for (int count = 1; count < 400; count += count < kSmallWidths ? 1 : 13) {
    // Chains of any length. The points are stored backwards, and some only guide the others.
    std::vector<Point> points(count);
    std::vector<std::int32_t> entries(count + 2 * path::kPadding, path::kLast | path::kSilent);
    std::vector<std::pair<PlainPoint, Decisions>> expected;
    std::vector<PlainPoint> fitted;
    for (int done = 0; done < count;) {
      const int length = std::min<int>(count - done, 1 + random() % (random() % 2 ? 5 : 150));
      const double curvature = std::pow(10, draw(random) - 1.5);
      const std::vector<Point> some =
          arc(random, length, random() % 2 ? curvature : -curvature, 0.05);
      const Chain chain(some.begin(), some.end());
      for (int i = 0; i < length; ++i, ++done) {
        const bool silent = random() % 8 == 0;
        points[count - 1 - done] = some[i];
        entries[path::kPadding + done] =
            (count - 1 - done) | (silent ? path::kSilent : 0) | (i + 1 == length ? path::kLast : 0);
        if (silent) continue;
        Decisions decisions;
        const PlainPoint point = refined(chain, i, decisions);
        expected.emplace_back(point, decisions);
        fitted.push_back(chain[i]);
      }
    }

    const int spoken = static_cast<int>(expected.size());
    std::vector<double> x(spoken + 1, kUntouched), y = x;
    std::vector<float> direction(spoken + 1, kUntouched),
        blur = direction, contrast = blur, curvature = blur, residual = blur, position_std = blur;
    kernels<ChainKernels>().finish(
        points.data(), &entries[path::kPadding], count, spoken, kUnits,
        {x.data(), y.data(), direction.data(), blur.data(), contrast.data(), curvature.data(),
         residual.data(), position_std.data()});
    CHECK(x.back() == kUntouched && y.back() == kUntouched && position_std.back() == kUntouched);
    for (int i = 0; i < spoken; ++i) {
      const auto& [point, decisions] = expected[i];
      if (decisions.close) continue;
      const Note note("point ", i, " of ", count);
      CHECK_NEAR(x[i], kUnits.left + kUnits.scale * point.x, 2e-3);
      CHECK_NEAR(y[i], kUnits.top + kUnits.scale * point.y, 2e-3);
      CHECK(std::abs(direction[i]) < kTurn / 2);
      CHECK_NEAR(std::remainder(direction[i] - point.direction, kTurn), 0, 5e-4);
      CHECK_NEAR(std::pow(blur[i] / kUnits.scale, 2),
                 std::max(point.width * point.width - kUnits.sharp_variance, 0.0), 1e-3);
      CHECK_NEAR(contrast[i], kUnits.value * point.contrast, 1e-4);
      CHECK_NEAR(curvature[i], point.curvature / kUnits.scale, 1e-4);
      CHECK_NEAR(residual[i], kUnits.value * point.contrast * point.misfit, 1e-4);
      CHECK_NEAR(position_std[i], kUnits.scale * point.position_std, 1e-6);
      ++compared, moved += distance(point, fitted[i]) > 0.01;
    }
  }
  CHECK(compared > 5000 && moved > compared / 3);
}

}  // namespace edgefold::tests
