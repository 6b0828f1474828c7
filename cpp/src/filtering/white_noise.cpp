#include "filtering/white_noise.hpp"

#include <Eigen/Cholesky>

#include "manifold/matrix.hpp"

namespace edgefold {
namespace {

constexpr Index kSide = 6, kPixels = kSide * kSide;
constexpr double kPatches = 3000;  // gives the bound to about 2%
constexpr int kRounds = 40;        // of inverse iteration

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// From the patches that vary and lie strictly between `lowest` and `highest`.
double least_sigma(const float* plane, Index height, Index width, float lowest, float highest) {
  const Index pitch = std::max<Index>(std::lround(std::sqrt(height * width / kPatches)), 3);
  Eigen::MatrixXd moments = Eigen::MatrixXd::Zero(kPixels, kPixels);
  Eigen::VectorXd patch(kPixels);
  double count = 0;
  for (Index y = 0; y + kSide <= height; y += pitch) {
    for (Index x = 0; x + kSide <= width; x += pitch) {
      for (Index i = 0; i < kPixels; ++i) patch[i] = plane[(y + i / kSide) * width + x + i % kSide];
      // Missing and empty parts say nothing about the rest.
      if (!patch.allFinite() || patch.minCoeff() == patch.maxCoeff()) continue;
      if (patch.minCoeff() <= lowest || patch.maxCoeff() >= highest) continue;
      moments.noalias() += patch * patch.transpose();
      ++count;
    }
  }
  if (count < 4 * kPixels) return kInfinity;

  const Eigen::LDLT<Eigen::MatrixXd> solver(moments);
  for (Index i = 0; i < kPixels; ++i) patch[i] = std::sin(i * i + 1.0);
  for (int round = 0; round < kRounds; ++round) patch = solver.solve(patch).normalized();
  const double least = patch.dot(moments * patch) / count;
  // A sample's least eigenvalue is too small by the square of this (Marchenko and Pastur).
  return least > 0 ? std::sqrt(least) / (1 - std::sqrt(kPixels / count)) : 0;
}

}  // namespace

double most_white_noise(const float* plane, Index height, Index width) {
  float lowest = kInfinity, highest = -lowest;
  for (Index i = 0; i < height * width; ++i) {
    lowest = std::min(lowest, plane[i]);  // NaN loses both comparisons
    highest = std::max(highest, plane[i]);
  }
  // Clipping hides noise, so patches that reach the extremes count only if, as in a drawing,
  // there are hardly any others.
  const double unclipped = least_sigma(plane, height, width, lowest, highest);
  return unclipped < kInfinity ? unclipped
                               : least_sigma(plane, height, width, -kInfinity, kInfinity);
}

}  // namespace edgefold
