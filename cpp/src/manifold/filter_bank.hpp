// Dot products of many patches with a fixed set of filters, on the widest instruction set.
#pragma once

#include <cstdint>
#include <vector>

#include "manifold/matrix.hpp"
#include "manifold/matrix_kernels.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {

class FilterBank {
 public:
  // One filter a row.
  template <class Filters>
  explicit FilterBank(const Filters& filters)
      : width_((filters.rows() + kMaxLanes - 1) / kMaxLanes * kMaxLanes),
        storage_(filters.cols() * width_ + kMaxLanes, 0.0f) {
    // Vectors that straddle cache lines load at half the speed.
    const auto address = reinterpret_cast<std::uintptr_t>(storage_.data());
    start_ = -address / sizeof(float) % kMaxLanes;
    Eigen::Map<Rows<float>>(storage_.data() + start_, filters.cols(), width_)
        .leftCols(filters.rows()) = filters.transpose();
  }

  // A row for each patch and a column for each filter, then columns of zeros up to a whole vector.
  template <class Patches>
  Rows<float> responses(const Patches& patches) const {
    Rows<float> product(patches.rows(), width_);
    kernels<MatrixKernels>().multiply(
        {patches.data(), patches.rows(), patches.cols(), patches.rowStride(), patches.colStride()},
        storage_.data() + start_, width_, product.data());
    return product;
  }

 private:
  Eigen::Index width_, start_;
  std::vector<float> storage_;
};

}  // namespace edgefold
