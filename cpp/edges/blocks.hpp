// How an octave is cut into blocks, and where their pixels come from.
#pragma once

#include <array>

#include "image/buffer.hpp"
#include "image/row_reader.hpp"
#include "kernels/edge_kernels.hpp"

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
  BlockGrid(const Area& all, bool colour);

  int across() const { return across_; }
  int size() const { return across_ * down_; }
  Area operator[](int block) const;  // they go row by row

 private:
  Area all_{};
  int rows_ = 0, across_ = 0, down_ = 0;
};

// The memory of one block at a time.
class BlockPlanes {
 public:
  // Its pixels are yet to be read.
  Block for_area(const Area& area, const Octave& octave, int channels);
  std::size_t bytes() const { return memory_.bytes(); }

 private:
  Buffer<float> memory_;
};

// Fills a block's pixels, halo and all, from the tile reduced by `scale`.
void read_block(const Tile& tile, const Statistics& statistics, int scale, Rendering rendering,
                Block& block);

// The octave for soft edges. It is reduced from the fine one's blocks while they are in the cache.
class CoarseImage {
 public:
  void reset(const Octave& coarse, int channels);
  // Blocks may come in any order, from any thread.
  void reduce(const Block& fine);
  void read_block(const Block& coarse) const;
  std::size_t bytes() const { return memory_.bytes(); }

 private:
  float* row(int channel, int y) const;

  Area area_{};
  Buffer<float> memory_;
};

}  // namespace edgefold
