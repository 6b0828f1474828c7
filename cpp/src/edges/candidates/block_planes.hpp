// The memory of one block at a time, and where its pixels come from.
#pragma once

#include "base/buffer.hpp"
#include "edges/candidates/blocks.hpp"

namespace edgefold {

class BlockPlanes {
 public:
  // Its pixels are yet to be read.
  Block for_area(const Area& area, const Octave& octave, int channels);

  // Fills its pixels or its integers, halo and all, from the tile reduced by `scale`.
  // Returns false, and reads nothing, if the mask hides it all.
  bool read(const Tile& tile, const Statistics& statistics, int scale, Rendering rendering,
            Block& block);

  std::size_t bytes() const { return memory_.bytes() + integers_.bytes(); }

 private:
  void read_integers(const Tile& tile, const Statistics& statistics, Block& block);

  Buffer<float> memory_;
  Buffer<std::uint16_t> integers_;
};

// Of the block's pixels and halo, all but these.
void mark_missing_around(const Area& present, const Block& block);

}  // namespace edgefold
