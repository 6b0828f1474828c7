// How an octave is cut into blocks.
#pragma once

#include <array>

#include "edges/candidates/block.hpp"
#include "image/row_reader.hpp"

namespace edgefold {

// In the whole octave.
struct Area {
  int top, left, rows, columns;
};

Area area_of(const Octave& octave);
Area common_part(const Area& a, const Area& b);
// What `whole` has besides `part`: above, below and either side.
std::array<Area, 4> parts_around(const Area& part, const Area& whole);

// The cuts are anchored to the whole image, so that every tile meets its points in the same order.
class BlockGrid {
 public:
  BlockGrid() = default;
  explicit BlockGrid(const Area& all);

  int across() const { return across_; }
  int size() const { return across_ * down_; }
  Area operator[](int block) const;  // they go row by row

 private:
  Area all_{};
  int across_ = 0, down_ = 0;
};

// All the pixels that a block reads.
Area with_halo(const Block& block);
// Where a pixel of the octave is in a block's planes.
int index_of(const Block& block, int y, int x);

}  // namespace edgefold
