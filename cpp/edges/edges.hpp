// The result of detection, with the columns that Python's Edges documents.
#pragma once

#include "image/buffer.hpp"
#include "image/tile.hpp"
#include "kernels/chain_kernels.hpp"

namespace edgefold {

// One allocation, so that a stream gets the same pages for frame after frame.
class Edges {
 public:
  explicit Edges(Index count = 0) : count_(count) {
    const Index stride = round_up(count, 16);
    auto* wide = reinterpret_cast<double*>(memory_.reserve(stride * 40 + 1));
    auto* narrow = reinterpret_cast<float*>(wide + 2 * stride);
    columns_ = {wide,
                wide + stride,
                narrow,
                narrow + stride,
                narrow + 2 * stride,
                narrow + 3 * stride,
                narrow + 4 * stride,
                narrow + 5 * stride};
  }

  Index size() const { return count_; }
  const EdgeColumns& columns() const { return columns_; }
  EdgeColumns from(Index i) const {
    const EdgeColumns& c = columns_;
    return {c.x + i,        c.y + i,         c.direction + i, c.blur + i,
            c.contrast + i, c.curvature + i, c.residual + i,  c.position_std + i};
  }

 private:
  Index count_;
  Buffer<std::byte> memory_;
  EdgeColumns columns_;
};

}  // namespace edgefold
