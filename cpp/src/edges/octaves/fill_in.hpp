// From one point per reduced pixel to one per full-size pixel.
#pragma once

#include <vector>

#include "edges/edges.hpp"

namespace edgefold {

// The linked points of a reduced octave.
struct Trace {
  Edges points;
  std::vector<std::int32_t> next;    // a chain's last point has its own index
  std::vector<std::uint8_t> silent;  // those that only guide their neighbours
  int scale = 1;
};

// Puts a point wherever a link crosses a row of the image, or a column if the link runs more across
// than down. Chains go on for the half pixel that their last point stood for, or to the tile's
// border if they stop only for lack of reduced pixels there.
class FillIn {
 public:
  FillIn(const Trace& trace, const Tile& tile);

  Index size() const { return size_; }
  void write(EdgeColumns to) const;

 private:
  // The rows or columns that one link crosses.
  struct Crossings {
    std::int32_t from, first, count;  // `first` is the number of the line, times `way`
    std::int16_t way, across;         // 1 or -1 along its axis; 1 if that is x
  };

  const Trace& trace_;
  Buffer<Crossings> links_;
  Index link_count_ = 0, size_ = 0;
};

}  // namespace edgefold
