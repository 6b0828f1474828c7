#include "edges/candidates/peak_list.hpp"

#include "edges/candidates/block_planes.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {

std::vector<ListedPeak> list_peaks(const Tile& image, float noise, float floor) {
  Thresholds thresholds;
  thresholds.surroundings.least_noise = noise;
  thresholds.surroundings.variances[0] = noise * noise;
  thresholds.surroundings.least_floor = floor;
  const auto& gradient = kernels<PeakKernels>();
  const Octave octave(image, 1);
  const BlockGrid grid(area_of(octave));
  BlockPlanes planes;
  struct Batch {
    Maxima maxima;
    Peaks peaks;
  };
  Buffer<Batch> batch;
  auto& [maxima, peaks] = *batch.zeroed(1);

  std::vector<ListedPeak> listed;
  for (int number = 0; number < grid.size(); ++number) {
    Block block = planes.for_area(grid[number], octave, 1);
    planes.read(image, {}, 1, {}, block);
    gradient.smooth(block);
    for (int row = 0; row < block.rows;) {
      const int found = gradient.find(block, row, kBatch, thresholds, maxima),
                count = gradient.describe(block, thresholds, maxima, found, peaks);
      for (int i = 0; i < count; ++i) {
        listed.push_back(
            {static_cast<float>(block.left + peaks.pixel[i] % Block::kStride),
             static_cast<float>(block.top + peaks.pixel[i] / Block::kStride),
             peaks.steep[i],
             peaks.shift[i],
             peaks.tangent[i],
             peaks.width[i],
             peaks.contrast[i],
             peaks.slope[i],
             {peaks.flanks[0][i], peaks.flanks[1][i], peaks.flanks[2][i], peaks.flanks[3][i]}});
      }
    }
  }
  return listed;
}

}  // namespace edgefold
