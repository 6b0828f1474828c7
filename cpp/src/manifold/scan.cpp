#include "manifold/scan.hpp"

#include "base/threads.hpp"
#include "manifold/bands.hpp"

namespace edgefold {

void scan(const Tile& image, const Manifold& manifold, const Rows<bool>& window, int threads,
          const ScanPlanes& planes) {
  // Where offset and gain do not matter, taking them out keeps the digits of wide pixels.
  const Statistics statistics = manifold.normalize ? measure_statistics(image) : Statistics{};
  const auto unit = static_cast<float>(std::min(1 / statistics.gain, 1e38));
  const Index height = image.pixels.height, width = image.pixels.width;
  const Index components = manifold.pca.components();

  for_each_band(image, statistics, window, threads, [&](const Band& band) {
    Projector batch(manifold.tables);
    for (Index y = 0; y < band.rows; ++y) {
      for (Index x = 0; x < width; x += kBatchPatches) {
        stop_if_interrupted();
        const int count = std::min<Index>(kBatchPatches, width - x);
        kernels<ProjectionKernels>().gather(band.corner(y, x), count, band.window, batch);
        batch.project(count);
        batch.read_charts(count);
        for (int i = 0; i < count; ++i) {
          const Index at = (band.top + y) * width + x + i;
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
