#include "edges/candidates/blocks.hpp"

#include "base/buffer.hpp"

namespace edgefold {

Area area_of(const Octave& octave) {
  return {static_cast<int>(octave.top), static_cast<int>(octave.left),
          static_cast<int>(octave.height), static_cast<int>(octave.width)};
}

Area common_part(const Area& a, const Area& b) {
  const int top = std::max(a.top, b.top), left = std::max(a.left, b.left);
  return {top, left, std::min(a.top + a.rows, b.top + b.rows) - top,
          std::min(a.left + a.columns, b.left + b.columns) - left};
}

std::array<Area, 4> parts_around(const Area& part, const Area& whole) {
  const int bottom = part.top + part.rows, right = part.left + part.columns;
  return {{{whole.top, whole.left, part.top - whole.top, whole.columns},
           {bottom, whole.left, whole.top + whole.rows - bottom, whole.columns},
           {part.top, whole.left, part.rows, part.left - whole.left},
           {part.top, right, part.rows, whole.left + whole.columns - right}}};
}

BlockGrid::BlockGrid(const Area& all) : all_(all) {
  if (all.rows < 3 || all.columns < 3) return;
  across_ =
      static_cast<int>(divide_up(all_.left % Block::kColumns + all_.columns, Block::kColumns));
  down_ = static_cast<int>(divide_up(all_.top % Block::kRows + all_.rows, Block::kRows));
}

Area BlockGrid::operator[](int block) const {
  return common_part(all_, {(all_.top / Block::kRows + block / across_) * Block::kRows,
                            (all_.left / Block::kColumns + block % across_) * Block::kColumns,
                            Block::kRows, Block::kColumns});
}

Area with_halo(const Block& block) {
  return {block.top - Block::kPixelHalo, block.left - Block::kPixelMargin,
          block.rows + 2 * Block::kPixelHalo, block.columns + 2 * Block::kPixelMargin};
}

int index_of(const Block& block, int y, int x) {
  return (y - block.top) * Block::kStride + x - block.left;
}

}  // namespace edgefold
