#include "orientation/block_svd.hpp"

#include <Eigen/SVD>

namespace edgefold::orientation {

std::array<double, 4> block_svd(const double* gradients, std::ptrdiff_t count) {
  using Block = Eigen::Matrix<double, Eigen::Dynamic, 2, Eigen::RowMajor>;
  const Eigen::JacobiSVD<Block> svd(Eigen::Map<const Block>(gradients, count, 2),
                                    Eigen::ComputeFullV);
  return {svd.singularValues()(0), svd.singularValues()(1), svd.matrixV()(0, 0),
          svd.matrixV()(1, 0)};
}

}  // namespace edgefold::orientation
