#include "orientation/resampling.hpp"

namespace edgefold::orientation {

Between::Between(Index cell, double pitch, Index first, Index count) {
  const double at = std::clamp<double>((cell + 0.5) * pitch - 0.5, first, first + count - 1);
  sample = static_cast<Index>(at), onward = static_cast<float>(at - sample);
}

ColumnPlaces::ColumnPlaces(const image::Grid& cells, double pitch, const image::Grid& samples) {
  for (Index x = 0; x < cells.width + kMaxLanes; ++x) {
    const Between column(cells.left + x, pitch, samples.left, samples.width);
    samples_.push_back(static_cast<std::int32_t>(column.sample - samples.left));
    shares_.push_back(column.onward);
  }
}

image::Rows resampled(image::Rows source, int channels, const image::Grid& cells,
                      std::array<double, 2> pitch) {
  const image::Grid grid = source->grid();
  const ColumnPlaces columns(cells, pitch[1], grid);
  return image::computed({cells, channels}, 1, [=](Index y, float* to) {
    const auto [upper, down] = Between(y, pitch[0], grid.top, grid.height);
    const float *above = source->row(upper), *below = source->row(upper + 1);
    for (int channel = 0; channel < channels; ++channel) {
      kernels<OrientationKernels>().interpolate(above, below, down, columns, cells.width, to);
      above += grid.stride(), below += grid.stride(), to += cells.stride();
    }
  });
}

}  // namespace edgefold::orientation
