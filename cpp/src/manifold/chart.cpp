#include "manifold/chart.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "base/threads.hpp"

namespace edgefold {

using Eigen::Index;

std::vector<Monomial> list_monomials(Index coordinates, Index terms) {
  std::vector<Monomial> list(1);
  const auto size = [&] { return static_cast<int>(list.size()); };
  // Terms [first, end[j]) are those of the previous degree that use no variable after j.
  std::vector<int> end(coordinates, 1);
  for (int first = 0; size() < terms && coordinates > 0;) {
    const int next_first = size();
    for (int j = 0; j < coordinates; ++j) {
      for (int term = first; term < end[j] && size() < terms; ++term) list.push_back({term, j});
      end[j] = size();
    }
    first = next_first;
  }
  return list;
}

Rows<double> monomials(const RowsView<double>& coordinates, int terms) {
  const std::vector<Monomial> list = list_monomials(coordinates.cols(), terms);
  Rows<double> powers = Rows<double>::Zero(coordinates.rows(), terms);
  InterruptPoll poll;
  for (Index i = 0; i < powers.rows(); ++i, poll()) {
    powers(i, 0) = 1;
    for (std::size_t term = 1; term < list.size(); ++term)
      powers(i, term) = powers(i, list[term].earlier) * coordinates(i, list[term].coordinate);
  }
  return powers;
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
