#include "manifold/chart.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "base/threads.hpp"

namespace edgefold {
namespace {

using Eigen::Index;

void fill_monomials(const double* coordinates, Index count, Index terms, double* powers) {
  std::fill_n(powers, terms, 0.0);
  powers[0] = 1;
  // Terms [first, end[j]) are those of the previous degree that use no variable after j.
  Index end[Charts::kMostComponents];
  std::fill_n(end, count, 1);
  for (Index first = 0, next = 1; next < terms && count > 0;) {
    const Index next_first = next;
    for (Index j = 0; j < count; ++j) {
      for (Index term = first; term < end[j] && next < terms; ++term) {
        powers[next++] = powers[term] * coordinates[j];
      }
      end[j] = next;
    }
    first = next_first;
  }
}

}  // namespace

Rows<double> monomials(const RowsView<double>& coordinates, int terms) {
  Rows<double> powers(coordinates.rows(), terms);
  InterruptPoll poll;
  for (Index i = 0; i < powers.rows(); ++i, poll()) {
    fill_monomials(coordinates.row(i).data(), coordinates.cols(), terms, powers.row(i).data());
  }
  return powers;
}

void Charts::evaluate(Index cell, const float* coordinates, double* values) const {
  double scaled[kMostComponents], powers[kMostTerms];
  for (Index k = 0; k < scales.cols(); ++k) {
    scaled[k] = std::clamp(coordinates[k] * scales(cell, k), -kReach, kReach);
  }
  const Index count = terms();
  fill_monomials(scaled, scales.cols(), count, powers);
  for (Index p = 0; p < parameters(); ++p) {
    double value = 0;
    for (Index t = 0; t < count; ++t) value += powers[t] * coefficients(cell * count + t, p);
    if (periods[p] > 0) value -= periods[p] * std::floor((value - starts[p]) / periods[p]);
    values[p] = value;
  }
}

Rows<double> fit_chart(const RowsView<double>& coordinates, const RowsView<double>& parameters,
                       const Eigen::VectorXd& weights, int terms) {
  constexpr Index kBlock = 1 << 15;  // samples between looks for Ctrl-C
  Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(terms, terms);
  Eigen::MatrixXd right = Eigen::MatrixXd::Zero(terms, parameters.cols());
  for (Index first = 0; first < coordinates.rows(); first += kBlock) {
    stop_if_interrupted();
    const Index count = std::min(kBlock, coordinates.rows() - first);
    const Eigen::MatrixXd powers = monomials(coordinates.middleRows(first, count), terms);
    const Eigen::MatrixXd weighted = weights.segment(first, count).asDiagonal() * powers;
    normal += weighted.transpose() * powers;
    right += weighted.transpose() * Eigen::MatrixXd(parameters.middleRows(first, count));
  }
  normal.diagonal().array() += 1e-12 * normal.trace();  // settles terms that no sample reaches
  return normal.ldlt().solve(right);
}

}  // namespace edgefold
