#include "manifold/bands.hpp"

#include "base/threads.hpp"
#include "image/row_reader.hpp"

namespace edgefold {

void for_each_band(const Tile& image, const Statistics& statistics, const Rows<bool>& window,
                   int threads, const std::function<void(const Band&)>& visit) {
  const Index height = image.pixels.height,
              stride = image.pixels.width + window.cols() + 2 * kMaxLanes;
  const WindowRuns runs(window, stride);
  std::vector<Buffer<float>> buffers(thread_count(threads));
  parallel_for(divide_up(height, Band::kRows), buffers.size(), [&](Index number, int thread) {
    const Index top = number * Band::kRows, rows = std::min(Band::kRows, height - top);
    const Index read_rows = rows + window.rows() - 1;
    float* values = buffers[thread].reserve(read_rows * stride);
    std::fill_n(values, read_rows * stride, kMissing);
    RowReader reader(image, statistics);
    for (Index y = 0; y < read_rows; ++y) {
      reader.read(top + y - window.rows() / 2, values + y * stride + window.cols() / 2);
    }
    visit({top, rows, runs.footprint(), values, stride});
  });
}

}  // namespace edgefold
