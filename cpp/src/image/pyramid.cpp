#include "image/pyramid.hpp"

namespace edgefold {

Octave::Octave(const Tile& tile, int reduction)
    : scale(reduction),
      top(divide_up(tile.top, scale)),
      left(divide_up(tile.left, scale)),
      height(std::max<Index>((tile.top + tile.pixels.height) / scale - top, 0)),
      width(std::max<Index>((tile.left + tile.pixels.width) / scale - left, 0)) {}

void image::enlarge_row(RowSource& parent, const Grid& child, Index y, float* to) {
  const float* near = parent.row(y / 2);
  const float* far = parent.row(y / 2 + (y % 2 ? 1 : -1));
  const Index stride = parent.grid().stride();
  for (int channel = 0; channel < parent.layout().channels; ++channel) {
    kernels<PoolingKernels>().enlarge(near + channel * stride, far + channel * stride,
                                      parent.grid().width,
                                      to + channel * child.stride() - child.left % 2);
  }
}

}  // namespace edgefold
