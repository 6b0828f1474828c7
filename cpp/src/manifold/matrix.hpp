// Sets of patches, coordinates and parameters are matrices with one sample a row.
#pragma once

#include <Eigen/Core>

namespace edgefold {

template <class T>
using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class T>
using RowsView = Eigen::Ref<const Rows<T>>;

}  // namespace edgefold
