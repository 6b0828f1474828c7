#include "orientation/describers.hpp"

#include "image/tensor.hpp"
#include "orientation/resampling.hpp"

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

Describer described_at(const Grid& cells, std::array<double, 2> pitch, Rows tensors, Rows doubled) {
  if (pitch[0] != 0.5 || pitch[1] != 0.5) {
    return described(resampled(tensors, TensorRow::channels, cells, pitch),
                     resampled(doubled, EstimateRow::quality, cells, pitch));
  }
  return [=](Index y, const float* pixels, float unit, FieldRow to) {
    const auto around = [y](const Rows& rows) {
      const float* upper = rows->row((y + 1) / 2 - 1);
      const float* lower = rows->row((y + 1) / 2);
      return y % 2 ? ParentRows{upper, lower} : ParentRows{lower, upper};
    };
    const ParentRows angles = around(doubled);
    kernels<OrientationKernels>().describe_enlarged(around(tensors), angles, cells.left % 2, pixels,
                                                    unit, cells.width, tensors->grid().stride(),
                                                    to);
  };
}

}  // namespace edgefold::orientation
