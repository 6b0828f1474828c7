#include "manifold/chart.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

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
  for (Index i = 0; i < powers.rows(); ++i) {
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
  const Eigen::MatrixXd powers = monomials(coordinates, terms);
  const Eigen::MatrixXd weighted = weights.asDiagonal() * powers;
  Eigen::MatrixXd normal = weighted.transpose() * powers;
  normal.diagonal().array() += 1e-12 * normal.trace();  // settles terms that no sample reaches
  return normal.ldlt().solve(weighted.transpose() * Eigen::MatrixXd(parameters));
}

}  // namespace edgefold
