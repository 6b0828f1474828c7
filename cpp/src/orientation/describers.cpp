#include "orientation/describers.hpp"

#include "image/tensor.hpp"

namespace edgefold::orientation {

Describer usual_blocks(Rows gradients) {
  const auto pooler = std::make_shared<image::TensorPooler>(std::move(gradients),
                                                            image::block_window(kUsualBlock, 1));
  const auto spare = std::make_shared<Buffer<float>>();
  spare->reserve(pooler->grid().stride());
  return [=](Index y, const float* pixels, float unit, FieldRow to) {
    const Grid& grid = pooler->grid();
    const float* const* rows = pooler->rows_under(y);
    kernels<OrientationKernels>().describe_blocks(
        rows, grid.stride(), pooler->support(y, rows, spare->data()), pixels, unit, grid.width, to);
  };
}

Describer described(Rows tensors, Rows doubled) {
  return [=](Index y, const float* pixels, float unit, FieldRow to) {
    const Grid& grid = tensors->grid();
    const float* angles = doubled->row(y);
    kernels<OrientationKernels>().describe(tensors->row(y), angles, pixels, unit, grid.width,
                                           grid.stride(), to);
  };
}

}  // namespace edgefold::orientation
