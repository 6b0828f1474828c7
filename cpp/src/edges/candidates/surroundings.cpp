#include "edges/candidates/surroundings.hpp"

#include "base/buffer.hpp"
#include "edges/candidates/peaks.hpp"
#include "image/noise.hpp"

namespace edgefold {

static_assert(Surroundings::kMostRows >= Block::kRows / Surroundings::kPitch + 2 &&
              Surroundings::kStride >= Block::kColumns / Surroundings::kPitch + kMaxLanes &&
              Surroundings::kPitch <= Block::kPixelHalo);

Thresholds SurroundingNodes::survey(const Block& block, Thresholds thresholds, const NoiseMap& map,
                                    int scale) {
  constexpr int kPitch = Surroundings::kPitch, kStride = Surroundings::kStride;
  Surroundings& surroundings = thresholds.surroundings;
  if (surroundings.share_of_range == 0 && map.factors.empty()) return thresholds;
  surroundings.nodes = nodes;
  surroundings.top = -(block.top % kPitch), surroundings.left = -(block.left % kPitch);
  const auto rows = static_cast<int>(divide_up(block.rows - surroundings.top, kPitch) + 1),
             columns = static_cast<int>(divide_up(block.columns - surroundings.left, kPitch) + 1);

  if (surroundings.share_of_range > 0) {
    kernels<SurroundingKernels>().floors(block, thresholds, rows, columns, nodes);
  } else {
    std::fill_n(nodes, rows * kStride, Surroundings::Node{surroundings.least_floor, 1});
  }
  const auto in_image = [&](int first, int node) { return scale * (first + kPitch * node) - 0.5; };
  for (int row = 0; row < rows && !map.factors.empty(); ++row) {
    for (int column = 0; column < columns; ++column) {
      nodes[row * kStride + column].noise_factor =
          map.at(in_image(block.top + surroundings.top, row),
                 in_image(block.left + surroundings.left, column));
    }
  }
  return thresholds;
}

}  // namespace edgefold
