// The octave for soft edges. It is reduced from the fine one's blocks while they are in the cache.
#pragma once

#include "base/buffer.hpp"
#include "edges/candidates/blocks.hpp"

namespace edgefold {

class CoarseImage {
 public:
  void reset(const Octave& coarse, int channels);
  // Blocks may come in any order, from any thread.
  void reduce(const Block& fine);
  void mark_missing(const Block& fine);
  void read_block(const Block& coarse) const;
  std::size_t bytes() const { return memory_.bytes(); }

 private:
  float* row(int channel, int y) const;
  Area part_from(const Block& fine) const;
  void bridge_holes(const Block& fine, const Area& own);
  void mark_border(const Block& fine, const Area& own);

  Area area_{};
  Buffer<float> memory_;
};

}  // namespace edgefold
