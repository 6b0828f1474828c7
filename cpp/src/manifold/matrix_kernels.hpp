// The matrix product behind training and projection. Eigen's own is compiled for baseline only.
#pragma once

#include <cstddef>

namespace edgefold {

// Any strides, in floats, so that a transpose costs nothing.
struct StridedMatrix {
  const float* data;
  std::ptrdiff_t rows, columns, row_stride, column_stride;
};

struct MatrixKernels {
  // product = left * right. `right` and `product` are dense, with rows of `width` floats, which is
  // a multiple of kMaxLanes. A row of the product does not depend on the other rows.
  void (*multiply)(const StridedMatrix& left, const float* right, std::ptrdiff_t width,
                   float* product);
};

}  // namespace edgefold
