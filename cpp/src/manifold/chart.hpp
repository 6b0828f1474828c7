// A chart is a polynomial from a cell's coordinates to the parameters of the model.
#pragma once

#include <vector>

#include "manifold/matrix.hpp"
#include "manifold/projection_kernels.hpp"

namespace edgefold {

// The first `terms` monomials, by degree and then by last variable:
// 1, a, b, aa, ab, bb, aaa, aab, abb, bbb for two. Cutting a degree short therefore drops the
// powers of the last coordinates, which vary least. Without coordinates there is only the first.
std::vector<Monomial> list_monomials(Eigen::Index coordinates, Eigen::Index terms);

// Their values for each row.
Rows<double> monomials(const RowsView<double>& coordinates, int terms);

// Weighted least squares; returns terms x parameters. Coordinates should be scaled to about 1.
// With too few samples the result is the one of least norm.
Rows<double> fit_chart(const RowsView<double>& coordinates, const RowsView<double>& parameters,
                       const Eigen::VectorXd& weights, int terms);

// The charts of all the cells of a manifold.
struct Charts {
  Rows<double> scales;        // cells x components
  Rows<double> coefficients;  // (cells * terms) x parameters, for monomials of scaled coordinates
  Eigen::VectorXd periods;    // of each parameter, or 0
  Eigen::VectorXd starts;     // a periodic parameter lies in [start, start + period)

  Eigen::Index parameters() const { return coefficients.cols(); }
  Eigen::Index terms() const { return coefficients.rows() / scales.rows(); }
};

}  // namespace edgefold
