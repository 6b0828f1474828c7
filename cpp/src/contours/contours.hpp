// Puts points in order along their edges. They may come in any order, but the detector's is best:
// it has linked those that touch, and only the ends of its chains are left to join.
#pragma once

#include <cstdint>
#include <vector>

#include "edges/chains/chain_kernels.hpp"

namespace edgefold {

// Every point is in exactly one contour, which runs with its bright side on the left.
struct Contours {
  std::vector<std::int32_t> order;       // of the points, contour after contour
  std::vector<std::int64_t> offsets{0};  // where each starts in `order`, and where the last ends
  std::vector<std::uint8_t> closed;
};

// Open contours come first. Throws std::invalid_argument for points that are not finite or not
// those of one image.
Contours trace_contours(const OrientedPoints& points, int threads);

// The same, for a caller that crosses gaps itself: points that came in order are not joined.
Contours trace_chains(const OrientedPoints& points, int threads);

}  // namespace edgefold
