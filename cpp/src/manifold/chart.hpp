// A chart is a polynomial from a cell's coordinates to the parameters of the model.
#pragma once

#include "manifold/matrix.hpp"

namespace edgefold {

// The first `terms` monomials of each row, by degree and then by last variable:
// 1, a, b, aa, ab, bb, aaa, aab, abb, bbb for two. Cutting a degree short therefore drops the
// powers of the last coordinates, which vary least.
Rows<double> monomials(const RowsView<double>& coordinates, int terms);

// Weighted least squares; returns terms x parameters. Coordinates should be scaled to about 1.
// With too few samples the result is the one of least norm.
Rows<double> fit_chart(const RowsView<double>& coordinates, const RowsView<double>& parameters,
                       const Eigen::VectorXd& weights, int terms);

// The charts of all the cells of a manifold.
struct Charts {
  // Scaled coordinates are within 1 for the training patches. They stop at this, because a
  // polynomial extrapolates badly. Saved files rely on it.
  static constexpr double kReach = 1.5;
  static constexpr int kMostComponents = 64, kMostTerms = 256;

  Rows<double> scales;        // cells x components
  Rows<double> coefficients;  // (cells * terms) x parameters, for monomials of scaled coordinates
  Eigen::VectorXd periods;    // of each parameter, or 0
  Eigen::VectorXd starts;     // a periodic parameter lies in [start, start + period)

  Eigen::Index parameters() const { return coefficients.cols(); }
  Eigen::Index terms() const { return coefficients.rows() / scales.rows(); }

  // Writes parameters() values. Allocates nothing.
  void evaluate(Eigen::Index cell, const float* coordinates, double* values) const;
};

}  // namespace edgefold
