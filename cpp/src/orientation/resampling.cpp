#include "orientation/resampling.hpp"

namespace edgefold::orientation {

Between::Between(Index cell, double pitch, Index first, Index count) {
  const double at = std::clamp<double>((cell + 0.5) * pitch - 0.5, first, first + count - 1);
  sample = static_cast<Index>(at), onward = static_cast<float>(at - sample);
}

image::Rows resampled(image::Rows source, int channels, const image::Grid& cells,
                      std::array<double, 2> pitch) {
  const image::Grid grid = source->grid();
  std::vector<Between> columns;
  for (Index x = 0; x < cells.width; ++x)
    columns.emplace_back(cells.left + x, pitch[1], grid.left, grid.width);
  std::vector<float> row(grid.width + 1);
  return image::computed({cells, channels}, 1, [=](Index y, float* to) mutable {
    const auto [upper, down] = Between(y, pitch[0], grid.top, grid.height);
    const float *above = source->row(upper), *below = source->row(upper + 1);
    for (int channel = 0; channel < channels; ++channel) {
      for (Index x = 0; x < grid.width; ++x) row[x] = (1 - down) * above[x] + down * below[x];
      for (Index x = 0; x < cells.width; ++x) {
        const auto [left, along] = columns[x];
        to[x] = (1 - along) * row[left - grid.left] + along * row[left - grid.left + 1];
      }
      above += grid.stride(), below += grid.stride(), to += cells.stride();
    }
  });
}

}  // namespace edgefold::orientation
