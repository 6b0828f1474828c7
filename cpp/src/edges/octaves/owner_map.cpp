#include "edges/octaves/owner_map.hpp"

#include <tuple>

namespace edgefold {

void OwnerMap::build(const Trace& coarse, const Octave& octave) {
  const auto width = static_cast<int>(octave.width), height = static_cast<int>(octave.height);
  stride_ = width + 2 * kMargin, count_ = static_cast<int>(coarse.points.size());
  const int size = stride_ * (height + 2 * kMargin);
  std::fill_n(map_.grow(size, 0), size, -1);
  claim_own_pixels(coarse.points, octave);
  claim_along_scan_lines();
  claim_corners(coarse.next);
  extend_to_border(width, height);
}

void OwnerMap::claim_own_pixels(const Edges& points, const Octave& octave) {
  const EdgeColumns c = points.columns();
  const auto nearest = [inverse = 1.0 / octave.scale](double at, Index first, Index extent) {
    return static_cast<int>(
        std::clamp<Index>(static_cast<Index>((at + 0.5) * inverse) - first, -1, extent));
  };
  Claim* const claims = claims_.grow(count_, 0);
  std::int32_t* const map = owners();
  for (int i = 0, count = count_, stride = stride_; i < count; ++i) {
    const int x = nearest(c.x[i], octave.left, octave.width),
              y = nearest(c.y[i], octave.top, octave.height);
    claims[i] = {x, y, y * stride + x,
                 std::abs(std::abs(c.direction[i]) - float{kHalfTurn / 2}) < float{kHalfTurn / 4}};
    std::int32_t& owner = map[y * stride + x];
    if (owner < 0 || std::tie(c.x[i], c.y[i]) < std::tie(c.x[owner], c.y[owner])) owner = i;
  }
}

// Nearer claims come first, and those of one round never meet.
void OwnerMap::claim_along_scan_lines() {
  const Claim* const claims = claims_.data();
  std::int32_t* const map = owners();
  std::vector<std::int32_t> claimants[] = {std::vector<std::int32_t>(count_),
                                           std::vector<std::int32_t>(count_)};
  std::size_t level = 0, steep = 0;
  for (int i = 0, count = count_; i < count; ++i) {
    const bool owns = map[claims[i].pixel] == i;
    claimants[0][level] = claimants[1][steep] = i;
    level += owns & !claims[i].steep, steep += owns & claims[i].steep;
  }
  claimants[0].resize(level), claimants[1].resize(steep);
  for (const int away : {1, -1, kReach, -kReach}) {
    for (const int axis : {0, 1}) {
      std::int32_t* const beside = map + away * (axis ? stride_ : 1);
      for (const std::int32_t i : claimants[axis]) {
        std::int32_t& owner = beside[claims[i].pixel];
        owner += (i + 1) & owner >> 31;  // i, if the pixel is free
      }
    }
  }
}

// Where a diagonal edge changes its scan axis or skips a line, it crosses pixels that no scan line
// reaches.
void OwnerMap::claim_corners(const std::vector<std::int32_t>& next) {
  const Claim* const claims = claims_.data();
  std::int32_t* const map = owners();
  std::vector<std::pair<std::int32_t, std::int32_t>> wanted;  // pixel, point
  for (int i = 0; i < count_; ++i) {
    const Claim &a = claims[i], &b = claims[next[i]];
    if ((a.steep == b.steep) & (std::abs(a.steep ? b.x - a.x : b.y - a.y) < 2)) continue;
    for (int y = std::min(a.y, b.y); y <= std::max(a.y, b.y); ++y) {
      for (int x = std::min(a.x, b.x); x <= std::max(a.x, b.x); ++x) {
        if (map[y * stride_ + x] < 0) wanted.emplace_back(y * stride_ + x, map[a.pixel]);
      }
    }
  }
  for (const auto& [pixel, i] : wanted) {
    if (map[pixel] < 0 || claims[i].pixel < claims[map[pixel]].pixel) map[pixel] = i;
  }
}

// The outermost pixels are missing, and chains are extended over them.
void OwnerMap::extend_to_border(int width, int height) {
  const auto extend = [map = owners()](int outer, int inward) {
    if (map[outer] < 0) map[outer] = map[outer + inward];
  };
  const int last_row = (height - 1) * stride_;
  for (int x = 0; x < width; ++x) extend(x, stride_), extend(last_row + x, -stride_);
  for (int row = 0; row <= last_row; row += stride_) extend(row, 1), extend(row + width - 1, -1);
}

}  // namespace edgefold
