#include "edges/point_store.hpp"

#include <stdexcept>

#include "simd/dispatch.hpp"

namespace edgefold {

void PointStore::reset(const Area& area, bool colour) {
  colour_ = colour;
  grid_ = BlockGrid(area);
  spans_.assign(grid_.size(), {});
  size_ = added_ = 0;
}

void PointStore::add(int block, const Find& find, PointTable* lent) {
  const int count = lent ? find(*lent, 0) : find(table_, size_);
  const std::lock_guard lock(adding_);
  const int first = size_, end = first + static_cast<int>(round_up(count, kMaxLanes));
  if (end > PointMap::kMostPoints)
    throw std::length_error("more than 33 million edge points in one tile");
  const int written = lent ? first : first + count;
  const PointRows to = table_.extend(written, end - written + kMaxLanes, colour_);
  if (lent) {
    std::copy_n(lent->rows().points, count, to.points);
    std::copy_n(lent->rows().keys, count, to.keys);
    if (colour_) std::copy_n(lent->rows().lumas, count, to.lumas);
  }
  spans_[block] = {first, count};
  size_ = end;

  // Growing means copying, so grow once, to what the blocks so far suggest and half as much again.
  if (constexpr int kBlocksToJudgeBy = 96; ++added_ == kBlocksToJudgeBy) {
    const Index expected = Index{end} * grid_.size() / added_ * 3 / 2;
    table_.extend(end, std::min<Index>(expected, PointMap::kMostPoints) - end, colour_);
  }
}

}  // namespace edgefold
