#include "manifold/scan.hpp"

#include "base/threads.hpp"
#include "image/row_reader.hpp"
#include "manifold/window.hpp"

namespace edgefold {

void scan(const Tile& image, const Manifold& manifold, const Rows<bool>& window, int threads,
          const ScanPlanes& planes) {
  constexpr Index kBandRows = 16;
  // Where offset and gain do not matter, taking them out keeps the digits of wide pixels.
  const Statistics statistics = manifold.normalize ? measure_statistics(image) : Statistics{};
  const auto unit = static_cast<float>(std::min(1 / statistics.gain, 1e38));
  const Index height = image.pixels.height, width = image.pixels.width;
  const Index stride = width + window.cols() + kMaxLanes, components = manifold.pca.components();
  const WindowRuns runs(window, stride);

  std::vector<Buffer<float>> buffers(thread_count(threads));
  parallel_for(divide_up(height, kBandRows), buffers.size(), [&](Index band, int thread) {
    const Index top = band * kBandRows, rows = std::min(kBandRows, height - top);
    const Index read_rows = rows + window.rows() - 1;
    float* values = buffers[thread].reserve(read_rows * stride);
    std::fill_n(values, read_rows * stride, std::numeric_limits<float>::quiet_NaN());
    RowReader reader(image, statistics);
    for (Index y = 0; y < read_rows; ++y) {
      reader.read(top + y - window.rows() / 2, values + y * stride + window.cols() / 2);
    }

    Projector batch(manifold.tables);
    for (Index y = 0; y < rows; ++y) {
      for (Index x = 0; x < width; x += kBatchPatches) {
        stop_if_interrupted();
        const int count = std::min<Index>(kBatchPatches, width - x);
        kernels<ProjectionKernels>().gather(values + y * stride + x, count, runs.footprint(),
                                            batch);
        batch.project(count);
        batch.read_charts(count);
        for (int i = 0; i < count; ++i) {
          const Index at = (top + y) * width + x + i;
          planes.cell[at] = batch.cell[i];
          planes.distance[at] = batch.distance[i] * unit;
          for (Index k = 0; k < components; ++k)
            planes.coordinates[at * components + k] = batch.coordinate(i, k);
          for (Index p = 0; p < manifold.charts.parameters(); ++p)
            planes.parameters[p * height * width + at] = static_cast<float>(batch.parameter(i, p));
        }
      }
    }
  });
}

}  // namespace edgefold
