#include "edges/point_store.hpp"

#include <stdexcept>

#include "kernels/isa.hpp"

namespace edgefold {

void PointStore::reset(const Octave& octave) {
  grid_ = BlockGrid(octave);
  spans_.assign(grid_.size(), {});
  size_ = 0;
}

void PointStore::add(int block, const BlockPoints& found) {
  if (found.count == 0) return;
  const std::lock_guard lock(adding_);
  const int end = size_ + static_cast<int>(round_up(found.count, kMaxLanes));
  if (end > PointMap::kMostPoints)
    throw std::length_error("more than 33 million edge points in one tile");
  const PointRows to = table_.extend(size_, end - size_ + kMaxLanes, found.colour);
  std::copy_n(found.rows.points, found.count, to.points);
  std::copy_n(found.rows.keys, found.count, to.keys);
  if (found.colour) std::copy_n(found.rows.lumas, found.count, to.lumas);
  spans_[block] = {size_, found.count};
  size_ = end;
}

}  // namespace edgefold
