// The kernels of ridges against plain twins, and the public calls against known bars.
#include "edgefold/ridges.hpp"

#include <numeric>
#include <random>
#include <stdexcept>

#include "ridges/bar_kernels.hpp"
#include "ridges/crest_kernels.hpp"
#include "ridges/follow_kernels.hpp"
#include "ridges/octave_kernels.hpp"
#include "ridges/point_kernels.hpp"
#include "ridges/settle_kernels.hpp"
#include "ridges/sites.hpp"
#include "simd/dispatch.hpp"
#include "tests/check.hpp"

namespace edgefold::ridges {
namespace {

using Words = std::vector<std::int32_t>;

const double kPi = std::acos(-1.0);

float between(std::mt19937& random, double low, double high) {
  return static_cast<float>(low + (high - low) * (random() % 10007) / 10007);
}

double bar(double across, double width, double blur) {
  const auto step = [&](double at) { return std::erfc(-at / (blur * std::sqrt(2.0))) / 2; };
  return step(across + width / 2) - step(across - width / 2);
}

// Short random lines, with random figures, which run down a level 40 px square.
struct Scattered {
  static constexpr int kCount = 203;
  Level level{};
  SiteMemory memory;
  Sites owner{level, kCount, 1, memory};
  SiteColumns s = owner.columns();
  Buffer<float> fit_memory;
  Fits fits = fits_in(fit_memory, kCount);

  explicit Scattered(int seed) {
    std::mt19937 random(seed);
    for (int i = 0, left = 0, row = 0, column = 0; i < kCount; ++i, --left, row += 2) {
      const bool first = left == 0;
      if (first) left = 2 + random() % 8, row = 8 + random() % 8, column = 8 + random() % 24;
      s.pixel[i] = row << site::kRow | (column + random() % 2);
      s.flags[i] = random() % site::kFirst | first * site::kFirst |
                   (left == 1 || i == kCount - 1) * site::kLast | (random() % 5 > 0) * site::kKept;
      for (float* column_of : {s.x, s.y, fits.centre}) column_of[i] = between(random, -0.4, 0.4);
      for (float* column_of : {s.width, s.blur, s.position_std, s.width_std, s.contrast})
        column_of[i] = between(random, 1, 3);
      s.angle[i] = between(random, -1.5, 1.5), s.square_extent[i] = between(random, 4, 60);
    }
    owner.add_group(kCount);
  }

  double x(int i) const { return (s.pixel[i] & site::kColumnMask) + double{s.x[i]}; }
  double y(int i) const { return (s.pixel[i] >> site::kRow) + double{s.y[i]}; }
  bool has(int i, std::int32_t flag) const { return s.flags[i] & flag; }
  // The site so many places on, or the end of its line.
  int on(int i, int by) const {
    for (; by > 0 && !has(i, site::kLast); --by) ++i;
    for (; by < 0 && !has(i, site::kFirst); ++by) --i;
    return i;
  }
};

TEST_ON_EACH_ISA(ridge_crests_match_their_twin) {
  constexpr int kStride = 128, kRows = 30, kColumns = 45;
  std::vector<float> plane(64 * kStride), memory(CrestBlock::kSmoothSize),
      prominences(kRows * kStride);
  std::mt19937 random(0);
  for (float& value : plane) value = random() % 64;  // so that smoothing is exact
  const float* const pixels = &plane[10 * kStride + 32];
  const auto smooth = [&](int y, int x) {
    const double taps[] = {1, 4, 6, 4, 1};
    double sum = 0;
    for (int k = 0; k < 25; ++k)
      sum += taps[k / 5] * taps[k % 5] * pixels[(y + k / 5 - 2) * kStride + x + k % 5 - 2];
    return sum / 256;
  };
  const std::vector<float> factors(CrestBlock::kCellRows * CrestBlock::kCellStride, 4);
  const double noise = 7.3;
  const CrestBlock block{
      pixels, kStride, kRows,          kColumns, true, true, float(noise * noise / 4),
      {1, 0}, 0,       factors.data(), 0,        0};
  Words keys(prominences.size());
  const int count =
      kernels<CrestKernels>().find(block, memory.data(), prominences.data(), keys.data());

  int k = 0;
  for (int y = 0; y < kRows; ++y) {
    for (int x = 0; x < kColumns; ++x) {
      const auto bend = [&](int dy, int dx) {
        return 2 * smooth(y, x) - smooth(y - dy, x - dx) - smooth(y + dy, x + dx);
      };
      for (const int steep : {1, 0}) {
        const double sign = bend(!steep, steep) > 0 ? 1 : -1;
        const auto below = [&](int by) {
          return sign * (smooth(y, x) - smooth(y + by * !steep, x + by * steep));
        };
        const double prominence =
            std::min(std::max(below(-2), below(-3)), std::max(below(2), below(3))) / noise;
        if (below(-1) <= 0 || below(1) < 0 || prominence <= tuning::kLeastProminence / 2 ||
            sign * bend(!steep, steep) < tuning::kLeastShareOfBend * std::abs(bend(steep, !steep)))
          continue;
        if (prominence <= tuning::kLeastProminence) break;
        const std::int32_t key = keys[k++], strength = key >> key::kStrength;
        CHECK((key & node::kIndex & -site::kDark) ==
              ((y + key::kOffset) << key::kRow | (x + key::kOffset) << key::kColumn |
               steep * site::kSteep | (sign < 0) * site::kDark));
        const double normal =
            std::atan2(sign * (bend(1, -1) - bend(1, 1)) / 2, sign * (bend(0, 1) - bend(1, 0))) / 2;
        CHECK_NEAR(std::remainder(key % site::kDark - normal * site::kDark / kPi, site::kDark), 0,
                   0.501);
        if (strength > 0)
          CHECK_NEAR(strength,
                     (prominence - tuning::kIdleProminence) / tuning::kMostEvidence * kFullStrength,
                     0.501);
        break;
      }
    }
  }
  CHECK(k == count && count > 100);
}

TEST_ON_EACH_ISA(ridge_walks_start_at_the_ends_of_long_chains) {
  constexpr int kCount = 301, kRoom = kCount + 2 * kMaxLanes;
  std::mt19937 random(0);
  Words order(kCount), next(kRoom), keys(kRoom, 5 << key::kStrength), nodes(kRoom),
      lists(4 * kRoom), expected;
  std::iota(order.begin(), order.end(), 0), std::iota(next.begin(), next.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  Words previous = next, sums(kCount);
  for (int first = 0, end; first < kCount; first = end) {
    end = std::min<int>(first + 1 + random() % 9, kCount);
    for (int k = first; k < end; ++k) {
      const int own = order[k];
      previous[own] = order[std::max(k - 1, first)], next[own] = order[std::min(k + 1, end - 1)];
      sums[own] = previous[own] ^ next[own];
      if (k == first && k > 0) previous[own] = order[k - 1];  // which does not choose it
      if (random() % 2) std::swap(previous[own], next[own]);
    }
    if (end - first >= kFewestCrests)
      expected.insert(expected.end(), {order[first], order[end - 1]});
  }
  Starts ends{&lists[0], &lists[kRoom]}, turns{&lists[2 * kRoom], &lists[3 * kRoom]};
  const auto& table = kernels<FollowKernels>();
  table.make_nodes({next.data(), previous.data()}, keys.data(), 0, kCount, nodes.data(), ends,
                   turns);
  for (int i = 0; i < kCount; ++i) CHECK(nodes[i] == (keys[i] | sums[i]));
  table.drop_short(nodes.data(), ends);
  std::sort(expected.begin(), expected.end());
  CHECK(Words(ends.crest, ends.crest + ends.count) == expected);
}

TEST_ON_EACH_ISA(ridge_sites_are_chosen_as_by_their_twin) {
  const Scattered all(1), chosen(2);
  constexpr int kCount = Scattered::kCount;
  Words keys(kCount), chains(kCount + 2 * kMaxLanes, path::kLast),
      origins(kCount, 128 << site::kRow | 256);
  for (int i = 0; i < kCount; ++i) {
    keys[i] = (i % 5 + key::kOffset) << key::kRow | (i % 7 + key::kOffset) << key::kColumn |
              all.s.flags[i] % site::kFirst;
    chains[i + 1] = i | (all.has(i, site::kLast) ? path::kLast : 0);
  }
  const int count = kernels<FollowKernels>().choose_sites(&chains[1], kCount, keys.data(),
                                                          origins.data(), 1, chosen.s);
  int k = 0;
  for (int i = 0; i < kCount; ++i) {
    const auto around = [&](std::int32_t flag) {
      return all.has(i - 1, flag) || all.has(i, flag) || all.has(i + 1, flag);
    };
    const auto even_row = [&](int j) { return all.has(j, site::kSteep) && j % 5 % 2 == 0; };
    const bool is_even = all.has(i, site::kSteep)
                             ? even_row(i)
                             : i % 7 % 2 == 1 && !even_row(i - 1) && !even_row(i + 1);
    if (!all.has(i, site::kPadding) && (!is_even || around(site::kPadding))) continue;
    CHECK(chosen.s.pixel[k] == ((128 + i % 5) << site::kRow | (256 + i % 7)));
    CHECK(chosen.s.flags[k++] == (all.s.flags[i] & ~site::kKept));
  }
  CHECK(k == count);
}

TEST_ON_EACH_ISA(ridge_profiles_match_their_twin_and_settle_on_their_bars) {
  constexpr int kStride = 96, kPitch = 32, kCount = 27;
  const Scattered lines(3);
  std::mt19937 random(0);
  std::vector<float> plane(64 * kStride), profiles(kBatchPatches * kPitch);
  for (float& value : plane) value = between(random, 0, 1);
  BarBatch batch{0, kCount, profiles.data(), kPitch, {}};
  kernels<SettleKernels>().start_course(lines.s, kBatchPatches, lines.fits);
  kernels<BarKernels>().read_profiles({&plane[16], kStride, 64, 64}, lines.s, lines.fits, batch);
  for (int i = 0; i < kCount; ++i) {
    const bool steep = lines.has(i, site::kSteep);
    const double heading = lines.s.flags[i] % site::kDark * kPi / site::kDark;
    CHECK_NEAR(lines.fits.along_x[i], std::sin(heading), 1e-4);
    const double ratio = lines.fits.along_x[i] / double{lines.fits.along_y[i]},
                 slope = std::clamp(steep ? ratio : 1 / ratio, -1.0, 1.0);
    const float* const crest = &plane[16 + (lines.s.pixel[i] >> site::kRow) * kStride +
                                      (lines.s.pixel[i] & site::kColumnMask)];
    for (int k = -kProfileReach; k <= kProfileReach; ++k) {
      double sum = 0;
      for (int line = -1; line <= 1; ++line) {
        for (int at = k - 1; at <= k + 1; ++at)
          sum += std::max(1 - std::abs(at - k - line * slope), 0.0) *
                 crest[steep ? line * kStride + at : at * kStride + line];
      }
      CHECK_NEAR(profiles[i * kPitch + kProfileReach + k],
                 (lines.has(i, site::kDark) ? -sum : sum) / 3, 1e-5);
    }
  }

  const auto width = [](int i) { return 3 + 0.1 * i; };
  for (int i = 0; i < kCount; ++i) {
    for (int k = 0; k < kProfileSamples; ++k)
      profiles[i * kPitch + k] = float(2 + 5 * bar(k - kProfileReach - 0.3, width(i), 0.8));
    batch.labels[kCentre][i] = 0.2f, batch.labels[kBlur][i] = 0.9f;
    batch.labels[kSpread][i] = float(1.03 * std::hypot(width(i) / std::sqrt(12), 0.8));
    lines.fits.along_x[i] = 0, lines.fits.along_y[i] = 1, lines.s.flags[i] |= site::kSteep;
  }
  kernels<BarKernels>().polish(batch, 0, lines.s, lines.fits);
  for (int i = 0; i < kCount; ++i) {
    CHECK_NEAR(lines.fits.centre[i], 0.3, 0.003);
    CHECK_NEAR(std::sqrt(lines.fits.square_width[i]), width(i), 0.03);
    CHECK_NEAR(lines.fits.blur_variance[i], 0.64, 0.02);
    CHECK_NEAR(lines.fits.side[i], 2, 0.02);
    CHECK_NEAR(lines.fits.top[i], 2 + 5 * bar(0, width(i), 0.8), 0.02);
  }
}

TEST_ON_EACH_ISA(ridge_sites_settle_as_by_their_twin) {
  const Scattered lines(4), before(4);
  const Fits& fits = lines.fits;
  constexpr int kCount = Scattered::kCount;
  for (int i = 0; i < kCount; ++i) {
    const bool steep = before.has(i, site::kSteep);
    before.s.x[i] = steep * fits.centre[i], before.s.y[i] = !steep * fits.centre[i];
    fits.square_width[i] = 4 + i % 7, fits.blur_variance[i] = 1,
    fits.centre_variance[i] = fits.width_variance[i] = 0;
    fits.top[i] = 3, fits.side[i] = 1, fits.other_side[i] = i / 40 % 2 ? -20 : 0;
  }
  const auto& table = kernels<SettleKernels>();
  const Settling settling{64, 64, 0.25f, false, 1, 0, 100};
  table.settle_course(lines.s, kCount, fits, settling);
  table.settle_figures(lines.s, kCount, fits, settling);
  // Of the circle through three sites, by the angles in its segments.
  const auto tangent = [&](int i) {
    const auto chord = [&](int a, int b) {
      return std::atan2(before.y(a) - before.y(b), before.x(b) - before.x(a));
    };
    const int a = before.on(before.on(i, 2) == i ? i - 1 : i, -1),
              j = i == a       ? a + 2
                  : i == a + 1 ? a
                               : a + 1,
              k = 3 * a + 3 - i - j;
    return chord(i, j) + chord(i, k) - chord(j, k);
  };
  for (int i = 0; i < kCount; ++i) {
    if (before.on(i, 2) - before.on(i, -2) < 2) continue;
    // An end turns from its chord by a limited angle, and to first order.
    const int end = before.on(i, before.has(i, site::kFirst) ? 1 : -1);
    const double turn =
        before.has(i, site::kPadding) * std::remainder(tangent(i) - tangent(end), kPi) / 2;
    CHECK_NEAR(std::remainder(lines.s.angle[i] - tangent(i), kPi), 0,
               std::pow(std::abs(turn), 2) + 1e-4);
    const double right = lines.x(i) - before.x(i), down = lines.y(i) - before.y(i);
    CHECK_NEAR(right * std::cos(lines.s.angle[i]) - down * std::sin(lines.s.angle[i]), 0,
               1e-4);  // it moves only across
    double square_width = 0;
    bool is_even = true;
    for (const int j : {before.on(i, -1), i, before.on(i, 1)}) {
      const double cosine =
          before.has(j, site::kSteep) ? std::sin(lines.s.angle[j]) : std::cos(lines.s.angle[j]);
      square_width += (4 + j % 7) * std::max(cosine * cosine, 0.25) / 3;
    }
    for (int by = -3; by <= 3; ++by) is_even &= before.on(i, by) / 40 == i / 40;
    CHECK_NEAR(lines.s.width[i], std::sqrt(square_width), 1e-4);
    CHECK_NEAR(lines.s.contrast[i], 2, 1e-5);
    if (is_even)
      CHECK(lines.has(i, site::kKept) ==
            (i / 40 % 2 == 0 && before.on(i, 2) - before.on(i, -2) >= 2));
  }
}

TEST_ON_EACH_ISA(ridge_floors_follow_the_range_across_as_by_their_twin) {
  constexpr int kCount = Scattered::kCount, kSide = 40;
  std::vector<float> pixels(kSide * kSide);
  for (int k = 0; k < kSide * kSide; ++k) pixels[k] = k % 11 == 0 ? NAN : k % kSide * 1.0f;
  const Scattered lines(4);
  const Fits& fits = lines.fits;
  for (int i = 0; i < kCount; ++i) {
    fits.square_width[i] = 4, fits.blur_variance[i] = fits.along_y[i] = 1, fits.top[i] = 19.5;
    fits.along_x[i] = fits.centre_variance[i] = fits.width_variance[i] = 0;
    fits.side[i] = fits.other_side[i] = 0;
  }
  std::vector<std::int32_t> expected(kCount + 4 * kMaxLanes, site::kPadding);
  for (int i = 0; i < kCount; ++i) {
    float low = HUGE_VALF, high = -HUGE_VALF;
    for (const int shift : {-14, -7, 7, 14}) {
      const int column = std::clamp((lines.s.pixel[i] & site::kColumnMask) + shift, 0, kSide - 1);
      const float value = pixels[(lines.s.pixel[i] >> site::kRow) * kSide + column];
      low = std::fmin(low, value), high = std::fmax(high, value);
    }
    expected[kMaxLanes + i] = lines.s.flags[i] & ~(0.8f * (high - low) > 19.5f ? site::kKept : 0);
  }
  const auto& table = kernels<SettleKernels>();
  table.drop_short_pieces(&expected[kMaxLanes], kCount);
  table.settle_figures(lines.s, kCount, fits,
                       {kSide, kSide, 0.25f, false, 1, 0, 100, 0.8f, pixels.data(), kSide});
  for (int i = 0; i < kCount; ++i) CHECK(lines.s.flags[i] == expected[kMaxLanes + i]);
}

TEST_ON_EACH_ISA(ridge_octaves_meet_as_by_their_twin) {
  const Scattered fine(5), coarse(6), before(6);
  constexpr int kCount = Scattered::kCount, kSquares = 24;
  // Each square has the nearest coarse site, whatever its polarity.
  Words entries(2 * kSquares * kSquares), lists(4 * kCount);
  for (int k = 0; k < 2 * kSquares * kSquares; ++k) {
    const auto distance = [&](int i) {
      return std::hypot(coarse.x(i) - k / 2 % kSquares * 2, coarse.y(i) - k / 2 / kSquares * 2);
    };
    for (int i = 0; i < kCount && k % 2 == 0; ++i)
      entries[k] = i == 0 || distance(i) < distance(entries[k] - 1) ? i + 1 : entries[k];
  }
  std::vector<float> memory(kCount + 3 * kMaxLanes), expected(kCount);
  float* const explained = &memory[kMaxLanes];
  Alongside alongside{&lists[0], &lists[2 * kCount]};
  const auto& table = kernels<OctaveKernels>();
  table.meet({fine.s, kCount, 21, 20}, {coarse.s, kCount, 0, 0}, 1,
             {entries.data(), 0, 0, kSquares, kSquares}, explained, alongside);
  int k = 0;
  for (int i = 0; i < kCount; ++i) {
    if (!fine.has(i, site::kKept) || fine.has(i, site::kDark)) continue;
    const double x = (fine.x(i) + 20.5) / 2 - 0.5, y = (fine.y(i) + 21.5) / 2 - 0.5;
    const int j = entries[2 * (std::lround(y) / 2 * kSquares + std::lround(x) / 2)] - 1;
    const double angle = coarse.s.angle[j],
                 across = (x - coarse.x(j)) * std::sin(angle) + (y - coarse.y(j)) * std::cos(angle);
    const bool is_within = 4 * across * across <= coarse.s.square_extent[j];
    const double ratio = fine.s.contrast[i] / coarse.s.contrast[j];
    if (is_within && ratio > tuning::kExplainingShare &&
        std::sqrt(fine.s.square_extent[i]) < tuning::kHandOverExtent)
      expected[j] = 1;
    if (is_within && ratio <= tuning::kOutshining &&
        std::abs(std::remainder(fine.s.angle[i] - angle, kPi)) < tuning::kParallel)
      CHECK(alongside.fine[k] == i && alongside.coarse[k++] == j);
  }
  CHECK(k == alongside.count && k > 10 && std::equal(expected.begin(), expected.end(), explained));
  table.drop_explained(explained, kCount, coarse.s.flags);
  for (int i = 0; i < kCount; ++i) {
    const int first = before.on(i, -tuning::kVotingSites),
              end = before.on(i, tuning::kVotingSites) + 1;
    CHECK(coarse.has(i, site::kKept) ==
          (before.has(i, site::kKept) &&
           2 * std::accumulate(explained + first, explained + end, 0.0) < end - first));
  }
}

TEST_ON_EACH_ISA(ridge_points_match_their_twin) {
  const Scattered lines(7);
  const SiteColumns& s = lines.s;
  const auto& table = kernels<PointKernels>();
  for (const int scale : {1, 8}) {
    const auto room = table.count(s, Scattered::kCount, scale) + kMaxLanes;
    std::vector<double> x(room), y(room);
    std::vector<float> angle(room), width(room), contrast(room), rest(room);
    const auto count =
        table.write(s, Scattered::kCount, {scale, 1000, 0, 10}, {0, 2000, 0, 25 * scale},
                    {x.data(), y.data(), angle.data(), width.data(), rest.data(), contrast.data(),
                     rest.data(), rest.data()},
                    0);
    int k = 0;
    for (int i = 0; i < Scattered::kCount; ++i) {
      const int j = lines.has(lines.on(i, 1), site::kKept) ? lines.on(i, 1) : i;
      const double dx = scale * (lines.x(j) - lines.x(i)), dy = scale * (lines.y(j) - lines.y(i)),
                   turn = std::remainder(s.angle[j] - s.angle[i], kPi);
      const long steps = i == j ? 1 : std::lround(std::max(std::abs(dx), std::abs(dy)));
      for (int step = 0; step < steps && lines.has(i, site::kKept); ++step) {
        const double t = 1.0 * step / steps, bulge = t * (1 - t) * turn / 2,
                     column = scale * (lines.x(i) + 0.5) - 0.5 + t * dx - bulge * dy;
        if (column >= 25 * scale - 0.5) continue;
        CHECK_NEAR(x[k], column, 1e-4);
        CHECK_NEAR(y[k], 1000 + scale * (lines.y(i) + 0.5) - 0.5 + t * dy + bulge * dx, 1e-4);
        CHECK_NEAR(angle[k], std::remainder(s.angle[i] + t * turn, kPi), 1e-4);
        CHECK_NEAR(width[k], scale * (s.width[i] + t * (s.width[j] - s.width[i])), 1e-4);
        CHECK_NEAR(contrast[k++],
                   (lines.has(i, site::kDark) ? -10 : 10) *
                       (s.contrast[i] + t * (s.contrast[j] - s.contrast[i])),
                   1e-4);
      }
    }
    CHECK(k == count && count > 100);
  }
}

TEST_ON_EACH_ISA(library_traces_a_cross_of_ridges) {
  constexpr int kSide = 120;
  std::vector<float> pixels;
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x)
      pixels.push_back(float(200 - 100 * std::max(bar(x - 60.3, 4, 0.9), bar(y - 49.6, 10, 0.9))));
  }
  const ef::ImageView image(pixels.data(), kSide, kSide);
  const ef::RidgePaths found = ef::contours(ef::ridges(image));
  CHECK(found.paths.size() == 2 && found.junctions.size() == 1);
  CHECK_NEAR(std::hypot(found.junctions[0][0] - 60.3, found.junctions[0][1] - 49.6), 0, 0.5);
  for (const ef::RidgePath& path : found.paths) {
    const ef::RidgePoint& point = path.points[15];
    const bool is_level = std::abs(point.angle) < 1;
    CHECK_NEAR(is_level ? point.y : point.x, is_level ? 49.6 : 60.3, 0.03);
    CHECK_NEAR(point.width, is_level ? 10 : 4, 0.1);
    CHECK_NEAR(point.contrast, -100, 5);
    CHECK_NEAR(path.length, kSide, 5);
  }
  const auto mask = ef::to_mask(found, kSide, kSide);
  CHECK(mask[50 * kSide + 20] && mask[20 * kSide + 60] && !mask[20 * kSide + 20]);

  ef::RidgeOptions options;
  options.polarity = ef::Polarity::bright;
  CHECK(ef::ridges(image, options).points.empty());
  options.widths = {3, 2};
  CHECK_THROWS(std::invalid_argument, "widths", ef::ridges(image, options));
}

}  // namespace
}  // namespace edgefold::ridges
