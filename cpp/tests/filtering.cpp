// The kernels of denoise and smooth_along.
#include "check.hpp"
#include "filtering/denoise_kernels.hpp"
#include "filtering/holes.hpp"
#include "filtering/steer_kernels.hpp"
#include "planes.hpp"

namespace edgefold::tests {
namespace {

// Floats with room on every side.
class Sheet {
 public:
  static constexpr Index kRim = 12, kStride = 12 * kMaxLanes, kRows = 16 + 2 * kRim;

  Sheet(std::mt19937& random, float middle = 0, float spread = 1)
      : values_(draw(random, kRows * kStride)) {
    for (float& value : values_) value = middle + spread * value;
  }
  float& operator()(Index y, Index x) { return values_[(y + kRim) * kStride + kMaxLanes + x]; }

 private:
  std::vector<float> values_;
};

struct SplitSheet {
  Sheet even, odd;

  explicit SplitSheet(std::mt19937& random) : even(random), odd(random) {}
  float& operator()(Index y, Index x) { return (x & 1 ? odd : even)(y, x >> 1); }
};

struct DenoiseSheets {
  SplitSheet noisy, estimate;
  Sheet noise;

  explicit DenoiseSheets(std::mt19937& random)
      : noisy(random), estimate(random), noise(random, 1, 0.5f) {}
  DenoisePlanes planes() {
    return {{&noisy(0, 0), &noisy(0, 1), Sheet::kStride},
            {&estimate(0, 0), &estimate(0, 1), Sheet::kStride},
            &noise(0, 0),
            Sheet::kStride};
  }
};

// Of the coefficient (u, v) at the pixel (y, x), where u runs across.
double cosine_wave(int coefficient, int pixel) {
  static const auto waves = [] {
    std::vector<double> table;
    for (int i = 0; i < 64; ++i)
      table.push_back(std::cos(kHalfTurn * (i / 8) * (i % 8 + 0.5) / 8) / std::sqrt(i < 8 ? 8 : 4));
    return table;
  }();
  return waves[coefficient / 8 * 8 + pixel % 8] * waves[coefficient % 8 * 8 + pixel / 8];
}

std::vector<double> patch_loss(DenoiseSheets& sheets, const Shrinkage& shrinkage, Index top,
                               Index left) {
  std::vector<double> coefficients(64), sizes(64), loss(64);
  double whole = 0;
  for (int k = 1; k < 64; ++k) {
    for (int i = 0; i < 64; ++i)
      coefficients[k] += cosine_wave(k, i) * sheets.noisy(top + i / 8, left + i % 8);
    whole += sizes[k] = std::abs(coefficients[k]) * shrinkage.inverse_sigmas[k];
  }
  const double noise =
      (sheets.noise(top / 2 + 1, left / 2 + 1) + sheets.noise(top / 2 + 2, left / 2 + 2)) / 2;
  for (int k = 1; k < 64; ++k) {
    double beside = 0;
    for (int j = 0; j < 64; ++j)
      beside += std::abs(j / 8 - k / 8) + std::abs(j % 8 - k % 8) == 1 ? sizes[j] : 0;
    const Shrinkage::Weights& weights = shrinkage.weights[k];
    const double sum = weights.own * sizes[k] + weights.beside * beside + weights.whole * whole;
    const double share = 1 / (1 + std::pow(std::max(sum / noise + weights.bias, 0.0), 4));
    for (int i = 0; i < 64; ++i) loss[i] += share * coefficients[k] * cosine_wave(k, i);
  }
  return loss;
}

int cell_of_block(SplitSheet& plane, Index top, Index left, double sigma) {
  double cosine = 0, sine = 0, energy = 0;
  for (int i = 0; i < 36; ++i) {
    const Index y = top + i / 6 - 2, x = left + i % 6 - 2;
    const double weight = (i / 12 == 1 ? 2 : 1) * (i % 6 / 2 == 1 ? 2 : 1) / 64.0,
                 across = (plane(y, x + 1) - plane(y, x - 1)) / 2,
                 down = (plane(y + 1, x) - plane(y - 1, x)) / 2;
    cosine += weight * (across * across - down * down), sine += weight * 2 * across * down;
    energy += weight * (across * across + down * down);
  }
  const int angle = std::lround(std::atan2(sine, cosine) * kCellAngles / (2 * kHalfTurn)) & 15;
  int coherence = 0;
  for (const float bound : kCoherenceBounds) coherence += std::hypot(cosine, sine) > bound * energy;
  const double strength = std::clamp(std::log2(energy / sigma / sigma) / 2 + 5.5, 0.0, 9.0);
  return (static_cast<int>(strength) * kCellCoherences + coherence) * kCellAngles + angle;
}

double correction_at(DenoiseSheets& sheets, const float* filters, double sigma, Index y, Index x) {
  sigma *= sheets.noise(y / 2, x / 2);
  const float* weight =
      filters + kFilterTaps * cell_of_block(sheets.estimate, y & ~1, x & ~1, sigma);
  double sum = 0;
  for (const auto& [plane, reach] :
       {std::pair(&sheets.estimate, kEstimateReach), {&sheets.noisy, kNoisyReach}}) {
    for (int i = 5; i < 45; ++i) {
      const int down = i / 9, across = i % 9 - 4;
      if (down * down + across * across <= reach)
        sum += *weight++ * ((*plane)(y + down, x + across) + (*plane)(y - down, x - across));
    }
  }
  sum += weight[0] * sheets.noisy(y, x) + weight[1] * sheets.estimate(y, x);
  return std::clamp(sum, -kLargestCorrection * sigma, kLargestCorrection * sigma);
}

}  // namespace

TEST_ON_EACH_ISA(shrinking_cosines_matches_its_twin) {
  constexpr Index kHeight = 8;
  for (const auto& [step, pairs] : {std::pair(2, 4), {2, 35}, {4, 16}, {4, 21}}) {
    const Note note("step ", step, ", pairs ", pairs);
    std::mt19937 random(pairs);
    DenoiseSheets sheets(random);
    Shrinkage shrinkage;
    for (int k = 0; k < 64; ++k) {
      shrinkage.weights[k] = {0.5f + draw(random) / 4, 0.1f, 0.01f, draw(random) / 2 - 0.5f};
      shrinkage.inverse_sigmas[k] = 2 + draw(random);
    }
    Buffer<float> scratch;
    kernels<DenoiseKernels>().shrink_cosines(sheets.planes(), shrinkage, step, kHeight, pairs,
                                             scratch.reserve(6 * kMaxLanes * kHeight));

    Planes sums(kHeight + 16, 2 * pairs + 8, 2);
    for (Index top = step - 8; top < kHeight; top += step) {
      for (Index left = 0; left < 2 * pairs; left += 2) {
        const std::vector<double> loss = patch_loss(sheets, shrinkage, top, left);
        for (int i = 0; i < 64; ++i) {
          const double weight = (i / 8 % 7 ? 1 : 0.5) * (i % 8 % 7 ? 1 : 0.5);
          sums.at(top + 8 + i / 8, left + i % 8, 0) += weight * loss[i];
          sums.at(top + 8 + i / 8, left + i % 8, 1) += weight;
        }
      }
    }
    for (Index y = 0; y < kHeight; ++y) {
      for (Index x = 6; x < 2 * pairs; ++x) {
        CHECK_NEAR(sheets.estimate(y, x),
                   sheets.noisy(y, x) - sums(y + 8, x, 0) / sums(y + 8, x, 1), 5e-4);
      }
    }
  }
}

TEST_ON_EACH_ISA(cell_filters_match_their_twin) {
  constexpr Index kHeight = 16;
  for (Index width = 8; width <= 72; width += 8) {
    const Note note("width ", width);
    std::mt19937 random(width);
    DenoiseSheets sheets(random);
    const std::vector<float> filters = draw(random, kFilterCells * kFilterTaps);
    const float sigma = std::ldexp(1.0f, static_cast<int>(width / 8) - 5);
    std::vector<float> scratch(11 * (width / 2 + 2 * kMaxLanes));
    Sheet found(random);
    kernels<DenoiseKernels>().apply_filters(sheets.planes(), filters.data(), sigma, kHeight,
                                            width / 2, scratch.data(), &found(0, 0),
                                            Sheet::kStride);

    Planes corrections(kHeight, width, 2), squares(kHeight / 8, width / 8, 2);
    corrections.each_pixel([&](Index y, Index x) {
      corrections.at(y, x, 0) = correction_at(sheets, filters.data(), sigma, y, x);
      corrections.at(y, x, 1) = std::pow(sheets.noise(y / 2, x / 2), 2);
      for (const int k : {0, 1}) squares.at(y / 8, x / 8, k) += corrections(y, x, k);
    });
    corrections.each_pixel([&](Index y, Index x) {
      const double excess =
          corrections(y, x, 1) * squares(y / 8, x / 8, 0) / squares(y / 8, x / 8, 1);
      CHECK_NEAR(found(y, x), sheets.estimate(y, x) + corrections(y, x, 0) - excess, 1e-4);
    });
  }
}

TEST_ON_EACH_ISA(steering_matches_its_twin) {
  constexpr float kStride = 2.5f;
  for (Index count = 1; count <= 2 * kMaxLanes + 1; ++count) {
    const Note note("squares ", count);
    std::mt19937 random(count);
    Sheet paths(random);
    const int planes = count % 4 < 2 ? 1 : 3;
    const float gain = count % 2 ? 1 : 0.25f;
    const Index row_size = planes * kSteeredStride, corner = Sheet::kRim * row_size + kMaxLanes;
    std::vector<float> before = draw(random, 2 * corner + kSteeredSide * row_size), after = before;
    before[corner + (count % 7 - 1) * row_size + (planes - 1) * kSteeredStride + 2 * count] =
        kMissing;
    kernels<SteerKernels>().smooth(&before[corner],
                                   {&paths(0, 0), &paths(1, 0), &paths(2, 0), &paths(3, 0)},
                                   kStride, gain, count, planes, count % 3, &after[corner]);
    Planes(planes * kSteeredSide, kSteeredSide * count, 1).each_pixel([&](Index line, Index x) {
      const Index y = line % kSteeredSide, start = corner + line / kSteeredSide * kSteeredStride;
      const auto from = [&](Index row, Index column) {
        return before[start + row * row_size + column];
      };
      const float found = after[start + y * row_size + x];
      double expected = from(y, x);
      for (const double t : {-kStride, kStride}) {
        const double across = x + paths(0, x / 4) * t + paths(2, x / 4) * t * t,
                     down = y + paths(1, x / 4) * t + paths(3, x / 4) * t * t;
        double point = 0;
        for (int k = 0; k < 4; ++k) {
          const Index row = std::lround(std::floor(down)) + k / 2,
                      column = std::lround(std::floor(across)) + k % 2;
          point += (1 - std::abs(down - row)) * (1 - std::abs(across - column)) * from(row, column);
        }
        if (!std::isnan(point)) expected += (point - from(y, x)) / 4;
      }
      CHECK(std::isnan(found) == std::isnan(expected));
      if (!std::isnan(expected)) CHECK_NEAR(found / (4 * gain), expected, 1e-5);
    });
  }
}

TEST_ON_EACH_ISA(paths_match_their_twin) {
  constexpr Index kCount = 100;
  constexpr float kRound = 0.2f, kMost = 0.1f;
  std::mt19937 random(1);
  Sheet angles(random, 0, 1.5f), coherence(random, 0.4f, 0.4f), to(random);
  angles(0, 7) = kMissing;
  kernels<SteerKernels>().steer({&angles(0, 0), &coherence(0, 0), &angles(0, -1), &angles(0, 1),
                                 &angles(-1, 0), &angles(1, 0)},
                                kRound, kMost, kCount, Sheet::kStride, &to(0, 0));
  const auto turning = [](double turn) {
    return std::isnan(turn) ? 0 : std::remainder(turn, kHalfTurn) / (2 * kSteeredSide);
  };
  for (Index i = 0; i < kCount; ++i) {
    const bool known = !std::isnan(angles(0, i));
    const double angle = known ? angles(0, i) : 0, x = std::cos(angle), y = -std::sin(angle);
    const double oriented =
        known * std::clamp((coherence(0, i) - kIsotropic) / (kOriented - kIsotropic), 0.0f, 1.0f);
    const double along = kRound + oriented * (1 - kRound),
                 across = 1 - oriented * (1 - kLeastAcross * std::abs(std::cos(2 * angle)));
    const double curvature = x * turning(angles(0, i + 1) - angles(0, i - 1)) +
                             y * turning(angles(1, i) - angles(-1, i));
    const double bend = oriented * along * along * std::clamp<double>(curvature, -kMost, kMost) / 2;
    const double expected[] = {along * x, along * y, bend * y, -bend * x, -across * y, across * x};
    for (int k = 0; k < SteeringRow::channels; ++k) CHECK_NEAR(to(k, i), expected[k], 1e-4);
  }
}

TEST_ON_EACH_ISA(plane_kernels_match_their_twins) {
  const auto& table = kernels<PlaneKernels>();
  for (Index count = 1; count <= kSmallWidths; ++count) {
    const Note note("count ", count);
    std::mt19937 random(count);
    Sheet from(random), to(random);
    from(0, count) = kMissing;
    CHECK(!table.has_holes(&from(0, 0), count) && table.has_holes(&from(0, 1), count));

    table.fill(&from(0, 1), Sheet::kStride, count, &to(0, 1));
    double around = 0;
    for (int k = 0; k < 9; ++k) around += k == 4 ? 0 : from(k / 3 - 1, count + k % 3 - 1) / 8;
    for (Index x = 1; x <= count; ++x) CHECK_NEAR(to(0, x), x < count ? from(0, x) : around, 1e-6);

    table.split(&from(1, 0), count, false, &to(1, 0), &to(2, 0));
    table.split(&from(2, 0), count, true, &to(1, 0), &to(2, 0));
    table.join(&to(1, 0), &to(2, 0), count, &to(3, 0));
    table.enlarge(&from(1, 0), &from(2, 0), 0.3f, 0.1f, count, &to(4, 0));
    for (Index x = 0; x < 2 * count; ++x) {
      CHECK(to(3, x) == from(1, x) + from(2, x) && to(1 + x % 2, x / 2) == to(3, x));
      const auto between = [&](Index i) { return 0.7 * from(1, i) + 0.3 * from(2, i); };
      const double own = between(x / 2), share = x % 2 ? 0.35 : 0.15;
      CHECK_NEAR(to(4, x), own + share * (between(x / 2 + (x % 2 ? 1 : -1)) - own), 1e-6);
    }

    for (const int channels : {3, 4}) {
      std::vector<float> pixels(channels * count);
      table.interleave(&from(1, 0), Sheet::kStride, count, channels, pixels.data());
      for (Index i = 0; i < channels * count; ++i)
        CHECK(pixels[i] == (i % channels < 3 ? from(1 + i % channels, i / channels) : 0));
    }

    std::vector<std::uint8_t> bytes(count, 100);
    std::vector<std::uint16_t> words(count, 65'400);
    table.difference(&from(3, 0), &from(0, 1), count, &to(5, 0));
    table.dither(&to(5, 0), 150, 7, count, count);
    table.add_to_bytes(bytes.data(), &to(5, 0), count);
    table.add_to_words(words.data(), &to(5, 0), count);
    for (Index x = 0; x < count; ++x) {
      CHECK_NEAR(to(5, x), x + 1 < count ? 150 * (from(3, x) - from(0, x + 1)) : 0, 0.999);
      CHECK(bytes[x] == std::clamp(100 + to(5, x), 0.0f, 255.0f));
      CHECK(words[x] == std::min(65'400 + to(5, x), 65'535.0f));
    }
  }
}

TEST_ON_EACH_ISA(holes_are_filled_a_layer_at_a_time) {
  constexpr int kHeight = 16, kDepth = 3;
  for (Index width = 1; width <= kSmallWidths; ++width) {
    const Note note("width ", width);
    std::mt19937 random(width);
    Sheet found(random);
    for (Index y = -1; y <= kHeight; ++y) {
      for (Index x = -1; x <= width; ++x)
        if (y > 7 || (y != 3 && random() % 2)) found(y, x) = kMissing;
    }
    Sheet expected = found;
    for (int layer = 0; layer < kDepth; ++layer) {
      Sheet last = expected;
      for (Index i = 0; i < kHeight * width; ++i) {
        const Index y = i / width, x = i % width;
        float sum = 0, count = 0;
        for (int k = 0; k < 9; ++k) {
          const float value = last(y + k / 3 - 1, x + k % 3 - 1);
          if (!std::isnan(value)) sum += value, ++count;
        }
        if (std::isnan(last(y, x))) expected(y, x) = sum / count;
      }
    }
    filtering::fill_holes(&found(0, 0), Sheet::kStride, kHeight, width, kDepth);
    for (Index y = -1; y <= kHeight; ++y) {
      for (Index x = -1; x <= width; ++x) {
        CHECK(std::isnan(found(y, x)) == std::isnan(expected(y, x)));
        if (!std::isnan(found(y, x))) CHECK_NEAR(found(y, x), expected(y, x), 1e-6);
      }
    }
  }
}

}  // namespace edgefold::tests
