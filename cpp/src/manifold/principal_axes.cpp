// Subspace iteration: multiply a few spare axes more than are wanted by the covariance, and rotate
// them onto its eigenvectors within their span (Rayleigh-Ritz), until the variances settle.
#include "manifold/principal_axes.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <random>

#include "base/threads.hpp"
#include "manifold/filter_bank.hpp"

namespace edgefold {
namespace {

using Eigen::Index;

constexpr Index kSpareAxes = 6;
constexpr int kMostRounds = 20;
constexpr double kSettled = 1e-4;    // relative rise of every wanted variance in a round
constexpr double kRounding = 1e-11;  // of the first variance: what floats cannot resolve

}  // namespace

Rows<float> principal_axes(const Rows<float>& samples, Index count) {
  const Index size = std::min(count + kSpareAxes, samples.cols()), wanted = std::min(count, size);
  std::mt19937 random;
  const auto draw = [&] { return static_cast<float>(random()) * 0x1p-31f - 1; };
  Rows<double> scores = Rows<float>::NullaryExpr(size, samples.rows(), draw).cast<double>(), axes;
  Eigen::VectorXd variances = Eigen::VectorXd::Zero(wanted);

  for (int round = 0; round < kMostRounds; ++round) {
    stop_if_interrupted();
    axes = FilterBank(scores.cast<float>())
               .responses(samples.transpose())
               .leftCols(size)
               .transpose()
               .cast<double>();
    orthonormalise(axes, 1e-9);
    stop_if_interrupted();
    scores =
        FilterBank(axes.cast<float>()).responses(samples).leftCols(size).transpose().cast<double>();

    stop_if_interrupted();
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(scores * scores.transpose());
    const Rows<double> rotation = solver.eigenvectors().transpose().colwise().reverse();
    scores = rotation * scores;
    const Eigen::ArrayXd found = solver.eigenvalues().reverse().head(wanted);
    const bool settled =
        (found - variances.array() <= kSettled * found + kRounding * found[0]).all();
    variances = found;
    if (settled || round + 1 == kMostRounds) {
      axes = rotation * axes;
      break;
    }
  }

  Rows<float> result = Rows<float>::Zero(count, samples.cols());
  for (Index k = 0; k < wanted && variances[k] > kRounding * variances[0]; ++k) {
    result.row(k) = axes.row(k).cast<float>();
  }
  return result;
}

}  // namespace edgefold
