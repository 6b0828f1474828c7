// Puts points in order along their edges. It needs only their places and directions, in any order.
#pragma once

#include <cstdint>
#include <vector>

#include "base/buffer.hpp"
#include "edges/chains/chain_kernels.hpp"
#include "image/tile.hpp"

namespace edgefold {

// Every point is in exactly one contour, which runs with its bright side on the left.
struct Contours {
  Buffer<std::int32_t> order;            // of the points, contour after contour
  std::vector<std::int64_t> offsets{0};  // where each starts in `order`, and where the last ends
  std::vector<std::uint8_t> closed;
};

// Throws std::invalid_argument for points that are not finite or not those of one image.
Contours trace_contours(const OrientedPoints& points, int threads);

}  // namespace edgefold
