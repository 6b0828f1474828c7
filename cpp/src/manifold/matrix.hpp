// Sets of patches, coordinates and parameters are matrices with one sample a row.
#pragma once

#include <Eigen/Core>

namespace edgefold {

template <class T>
using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class T>
using RowsView = Eigen::Ref<const Rows<T>>;

// Gram-Schmidt, in order. A row that keeps no more than `least_share` of its length becomes zero.
template <class T>
void orthonormalise(Rows<T>& rows, T least_share) {
  for (Eigen::Index k = 0; k < rows.rows(); ++k) {
    const T before = rows.row(k).norm();
    for (Eigen::Index j = 0; j < k; ++j) rows.row(k) -= rows.row(k).dot(rows.row(j)) * rows.row(j);
    const T after = rows.row(k).norm();
    rows.row(k) *= after > least_share * before ? 1 / after : 0;
  }
}

}  // namespace edgefold
