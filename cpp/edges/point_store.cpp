#include "edges/point_store.hpp"

#include <stdexcept>

#include "kernels/isa.hpp"

namespace edgefold {

void PointStore::reset(const Area& area) {
  grid_ = BlockGrid(area);
  spans_.assign(grid_.size(), {});
  size_ = added_ = 0;
}

void PointStore::add(int block, const BlockPoints& found) {
  constexpr int kBlocksToJudgeBy = 128;
  const std::lock_guard lock(adding_);
  const int end = size_ + static_cast<int>(round_up(found.count, kMaxLanes));
  if (end > PointMap::kMostPoints)
    throw std::length_error("more than 33 million edge points in one tile");
  // Growing means copying, so grow once, to what the blocks so far suggest and half as much again.
  if (++added_ == kBlocksToJudgeBy) {
    table_.extend(
        size_,
        std::min<Index>(Index{end} * grid_.size() / added_ * 3 / 2, PointMap::kMostPoints) - size_,
        found.colour);
  }
  const PointRows to = table_.extend(size_, end - size_ + kMaxLanes, found.colour);
  std::copy_n(found.rows.points, found.count, to.points);
  std::copy_n(found.rows.keys, found.count, to.keys);
  if (found.colour) std::copy_n(found.rows.lumas, found.count, to.lumas);
  spans_[block] = {size_, found.count};
  size_ = end;
}

}  // namespace edgefold
