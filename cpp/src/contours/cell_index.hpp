// Finds what lies near a place, by the cells of a grid.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace edgefold {

// Items in the order of their cells. Cells side by side have slots side by side, and rows are
// hashed, so that neither memory nor time depends on the image's area.
class CellIndex {
 public:
  struct Cell {
    std::int32_t row, column;
  };
  struct Run {
    std::int32_t first, end;  // in order()
  };

  CellIndex() : firsts_(mask_ + 3) {}

  // cell_of(k) is that of item k.
  template <class CellOf>
  CellIndex(std::int32_t count, CellOf cell_of) : order_(count) {
    if (count > 0) left_ = right_ = cell_of(0).column;
    for (std::int32_t k = 0; k < count; ++k)
      left_ = std::min(left_, cell_of(k).column), right_ = std::max(right_, cell_of(k).column);
    while (mask_ < 2u * count) mask_ = 2 * mask_ + 1;
    firsts_.resize(std::size_t{mask_} + (right_ - left_) + 3);
    for (std::int32_t k = 0; k < count; ++k) ++firsts_[slot_of(cell_of(k)) + 2];
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    for (std::int32_t k = 0; k < count; ++k) order_[firsts_[slot_of(cell_of(k)) + 1]++] = k;
  }

  const std::vector<std::int32_t>& order() const { return order_; }

  // The items of a row's cells, from `left` to `right` inclusive, among a few others.
  Run run(std::int32_t row, std::int32_t left, std::int32_t right) const {
    const auto slot = [&](std::int32_t column) {
      return slot_of({row, std::min(std::max(column, left_), right_)});
    };
    return {firsts_[slot(left)], firsts_[slot(right) + 1]};
  }

 private:
  std::size_t slot_of(Cell cell) const {
    return std::size_t{cell.row * 0x9E3779B1u & mask_} + (cell.column - left_);
  }

  std::int32_t left_ = 0, right_ = 0;
  std::uint32_t mask_ = 1;
  std::vector<std::int32_t> firsts_, order_;
};

}  // namespace edgefold
