#include <complex>
#include <random>
#include <vector>

#include "corners/candidate_kernels.hpp"
#include "corners/least_squares.hpp"
#include "tests/check.hpp"

namespace edgefold {
namespace {

constexpr int kSide = 64, kMiddle = 24 * kSide + 24;

std::vector<float> random_plane() {
  std::vector<float> plane(kSide * kSide);
  std::mt19937 random(0);
  for (float& value : plane) value = static_cast<float>(random() % 1000) / 1000;
  plane[kMiddle + kSide + 2] = NAN;
  return plane;
}

Disc disc_of(const std::vector<float>& plane, float radius) {
  Disc disc;
  kernels<CornerModelKernels>().cut({&plane[kMiddle], kSide, -9, 30, -24, 39}, 0.3f, -0.6f, radius,
                                    disc);
  return disc;
}

double plain_step(double u) { return std::erf(u / std::sqrt(2.0)); }

// The blurred product of two steps, by summing along one of them.
double plain_junction(const std::vector<double>& p, double x, double y) {
  using J = Junction;
  const auto depth = [&](double normal) {
    return ((x - p[J::kX]) * std::cos(normal) + (y - p[J::kY]) * std::sin(normal)) / p[J::kBlur];
  };
  const double u = depth(p[J::kNormalU]), v = depth(p[J::kNormalV]);
  const double rho = std::cos(p[J::kNormalU] - p[J::kNormalV]), sine = std::sqrt(1 - rho * rho);
  double cross = 0;
  for (double t = -15.95; t < 16; t += 0.1) {
    cross += std::copysign(0.03989423, t) * std::exp(-(t - u) * (t - u) / 2) *
             plain_step((v + rho * (t - u)) / sine);
  }
  return p[J::kBase] + p[J::kStepU] * plain_step(u) + p[J::kStepV] * plain_step(v) +
         p[J::kCross] * cross;
}

double plain_arc(const std::vector<double>& p, double x, double y) {
  const double depth = p[Arc::kOffset] + x * std::cos(p[Arc::kNormal]) +
                       y * std::sin(p[Arc::kNormal]) + p[Arc::kCurvature] * (x * x + y * y) / 2;
  return p[Arc::kBase] + p[Arc::kStep] * plain_step(depth / p[Arc::kBlur]);
}

// Against differences of the plain model, in the parameters from `first` on.
void check_gram(CornerModelKernels::Linearise kernel, const std::vector<double>& p, int first,
                double (*model)(const std::vector<double>&, double, double)) {
  const Disc disc = disc_of(random_plane(), 4.5);
  const int n = static_cast<int>(p.size()) - first;
  constexpr auto at = Equations<1>::at;
  std::vector<double> expected(at(n + 1, 0));
  for (int i = 0; i < disc.size; ++i) {
    const double value = model(p, disc.x[i], disc.y[i]);
    std::vector<double> row(n + 1, disc.value[i] - value);
    for (int k = 0; k < n; ++k) {
      std::vector<double> moved = p;
      moved[first + k] += 1e-5;
      row[k] = (model(moved, disc.x[i], disc.y[i]) - value) / 1e-5;
    }
    for (int a = 0; a <= n; ++a) {
      for (int b = 0; b <= a; ++b)
        expected[at(a, b)] += std::pow(disc.root_weight[i], 2) * row[a] * row[b];
    }
  }
  std::vector<float> found(expected.size() + kMaxLanes);
  kernel(std::vector<float>(p.begin(), p.end()).data(), disc, found.data());
  for (int a = 0; a <= n; ++a) {
    for (int b = 0; b <= a; ++b) {
      const tests::Note note("row ", a, ", column ", b);
      CHECK_NEAR(found[at(a, b)], expected[at(a, b)],
                 0.01 * std::sqrt(expected[at(a, a)] * expected[at(b, b)]));
    }
  }
}

}  // namespace

TEST_ON_EACH_ISA(corner_discs_weigh_the_present_pixels) {
  const std::vector<float> plane = random_plane();
  for (const float radius : {4.5f, 7.5f, Disc::kMostRadius}) {
    double count = 0, sum = 0, squares = 0;
    for (int y = -9; y < 15; ++y) {
      for (int x = -15; x < 15; ++x) {
        const double t = std::clamp((radius + 1 - std::hypot(x - 0.3, y + 0.6)) / 2.5, 0.0, 1.0);
        const double weight = t * t * (3 - 2 * t), value = plane[kMiddle + y * kSide + x];
        if (std::isnan(value)) continue;
        count += weight, sum += weight * value, squares += weight * value * value;
      }
    }
    const Disc disc = disc_of(plane, radius);
    CHECK_NEAR(disc.count, count, 1e-3);
    CHECK_NEAR(disc.variance, squares / count - std::pow(sum / count, 2), 1e-5);
  }
}

TEST_ON_EACH_ISA(corner_models_match_their_integrals_and_differences) {
  const auto& table = kernels<CornerModelKernels>();
  const std::vector<double> junction{0.4, -0.3, 0.2, 1.3, 1.1, 0.1, 0.3, -0.2, 0.5};
  const std::vector<double> arc{0.4, 2, 0.1, 1.2, 0.1, 0.6};
  check_gram(table.junction, junction, 0, plain_junction);
  check_gram(table.junction_levels, junction, Junction::kBase, plain_junction);
  check_gram(table.arc, arc, 0, plain_arc);
  check_gram(table.arc_levels, arc, Arc::kBase, plain_arc);
}

TEST_ON_EACH_ISA(corner_moments_skip_missing_gradients) {
  using M = GradientMoments;
  const std::vector<float> plane = random_plane();
  double expected[M::kSums] = {};
  const auto add = [&](int which, std::complex<double> term) {
    expected[which] += term.real(), expected[which + 1] += term.imag();
  };
  for (int y = -M::kReach; y <= M::kReach; ++y) {
    for (int x = -M::kReach; x <= M::kReach; ++x) {
      const float* const at = &plane[kMiddle + y * kSide + x];
      std::complex<double> g, p(x, y);
      for (int k = 0; k < 9; ++k) {
        const int down = k / 3 - 1, right = k % 3 - 1;
        g += std::complex<double>(right, down) * (at[down * kSide + right] * (k % 2 + 1.0));
      }
      if (std::norm(p) >= M::kSquareRadius || std::isnan(std::norm(g))) continue;
      const double outward = (g * std::conj(p)).real();
      const double inner = std::pow(1 - std::norm(p) / M::kSquareRadius, 2);
      add(M::kCount, 1), add(M::kLevel, *at), add(M::kEnergy, std::norm(g));
      add(M::kOutward, outward * outward), add(M::kPull, g * outward);
      add(M::kDoubled, g * g), add(M::kFourfold, g * g * g * g / std::norm(g));
      add(M::kInnerEnergy, inner * std::norm(g));
      add(M::kMean, inner * g), add(M::kSaddle, inner * g * p);
    }
  }
  const M found = kernels<CornerCandidateKernels>().moments(&plane[kMiddle], kSide);
  for (int k = 0; k < M::kSums; ++k) CHECK_NEAR(found.sums[k], expected[k], 1e-2);
}

TEST_ON_EACH_ISA(corner_peaks_are_the_first_of_equal_neighbours) {
  std::vector<float> plane(3 * kSide);
  std::mt19937 random(1);
  const float* const rows[] = {&plane[0], &plane[kSide], &plane[2 * kSide]};
  for (int width = 1; width < kSide - kMaxLanes; ++width) {
    for (float& value : plane) value = static_cast<float>(random() % 12);
    std::vector<std::int32_t> expected, found(kSide);
    for (int x = 1; x + 1 < width; ++x) {
      bool is_peak = rows[1][x] > 9;
      for (int k = 0; k < 9; ++k) {
        const float other = rows[k / 3][x + k % 3 - 1];
        is_peak &= k < 4 ? rows[1][x] > other : rows[1][x] >= other;
      }
      if (is_peak) expected.push_back(x);
    }
    found.resize(kernels<CornerCandidateKernels>().peaks(rows, width, 9, found.data()));
    CHECK(found == expected);
  }
}

}  // namespace edgefold
