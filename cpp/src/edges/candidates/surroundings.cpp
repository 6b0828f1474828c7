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
  surroundings.top = -(block.top % kPitch), surroundings.left = -(block.left % kPitch);
  const auto rows = static_cast<int>(divide_up(block.rows - surroundings.top, kPitch)),
             columns = static_cast<int>(divide_up(block.columns - surroundings.left, kPitch) + 1);

  if (surroundings.share_of_range > 0) {
    kernels<SurroundingKernels>().floors(block, thresholds, rows, columns, floors);
    surroundings.floors = floors;
  }
  if (!map.factors.empty()) {
    const auto in_image = [&](int first, int node) {
      return scale * (first + kPitch * node) - 0.5;
    };
    for (int row = 0; row <= rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        Surroundings::Node* const node = noise_factors + row * kStride + column;
        node->value = map.at(in_image(block.top + surroundings.top, row),
                             in_image(block.left + surroundings.left, column));
        if (row > 0) node[-kStride].below = node->value;
      }
    }
    surroundings.noise_factors = noise_factors;
  }
  return thresholds;
}

}  // namespace edgefold
