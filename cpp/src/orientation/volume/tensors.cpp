#include "orientation/volume/tensors.hpp"

#include "orientation/volume/kernels.hpp"

namespace edgefold::orientation::volume {
namespace {

// Of the middle slice, by the filter that spans them all.
Rows gradients(const std::vector<Plane>& slices, int depth) {
  const auto& table = kernels<VolumeKernels>();
  const image::Grid grid = slices[0].layout.grid;
  const int radius = static_cast<int>(slices.size() / 2);
  std::vector<const float*> voxels(slices.size() * slices.size());
  return image::computed(
      {grid, GradientRow3::channels}, depth, [=, &table](Index y, float* to) mutable {
        if (y < grid.top + radius || y >= grid.top + grid.height - radius) {
          return void(std::fill_n(to - kMaxLanes, GradientRow3::channels * grid.stride(), 0.0f));
        }
        auto next = voxels.begin();
        for (const Plane& slice : slices)
          for (int k = -radius; k <= radius; ++k) *next++ = slice.row(y + k);
        table.gradients(radius, voxels.data(), grid.width, grid.stride(), to);
      });
}

class ProductPooler : image::Pooler {
 public:
  ProductPooler(Rows gradients, const image::Window& window)
      : Pooler(std::move(gradients), window, TensorRow3::channels) {}

  void pool_products(Index y, float* to) {
    kernels<VolumeKernels>().gram(rows_under(y), in_.stride(), window_.weights.data(),
                                  window_.taps(), in_.width, stride_, scratch(0));
    for (int channel = 0; channel < TensorRow3::channels; ++channel)
      pool_along(scratch(channel), to + channel * out_.stride());
  }
};

}  // namespace

// Each slice is halved on its own first, so that no tensor is stored at full size.
Slices halved_tensors(const Slices& voxels, int radius, const image::Window& window) {
  const Layout layout{voxels->layout.grid.coarser(2), TensorRow3::channels};
  const SliceReader around(voxels);
  const SliceReader flat(sliced(layout, voxels->extent, voxels->threads, [=](Index z) {
    return [=, slices = around.hold(z - radius, 2 * radius + 1)] {
      const auto pooler = std::make_shared<ProductPooler>(gradients(slices, window.taps()), window);
      return image::computed(layout, 0, [=](Index y, float* to) { pooler->pool_products(y, to); });
    };
  }));
  return sliced(layout, voxels->extent.halved(), voxels->threads, [=](Index z) {
    return [=, slices = flat.under(window, z)] { return blended(slices, window.weights, 0); };
  });
}

}  // namespace edgefold::orientation::volume
