// The result of detection, with the columns that Python's Edges documents.
#pragma once

#include "base/buffer.hpp"
#include "edges/chains/chain_kernels.hpp"
#include "image/tile.hpp"

namespace edgefold {

// The places from the first of each pair up to the second.
struct Bounds {
  double top = -HUGE_VAL, bottom = HUGE_VAL, left = -HUGE_VAL, right = HUGE_VAL;
};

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

  void crop(const Bounds& bounds) {
    if (std::isinf(bounds.top) && std::isinf(bounds.bottom) && std::isinf(bounds.left) &&
        std::isinf(bounds.right))
      return;
    const EdgeColumns c = columns_;
    const auto is_inside = [&](Index i) {
      return (c.y[i] >= bounds.top) & (c.y[i] < bounds.bottom) & (c.x[i] >= bounds.left) &
             (c.x[i] < bounds.right);
    };
    // Points come block by block and along their edges, so those to keep lie in long runs.
    Index kept = 0;
    for (Index first = 0, end; first < count_; first = end + 1) {
      for (end = first; end < count_ && is_inside(end);) ++end;
      if (end == first) continue;
      const auto move = [&](auto*... columns) {
        (std::memmove(columns + kept, columns + first, (end - first) * sizeof(*columns)), ...);
      };
      move(c.x, c.y, c.direction, c.blur, c.contrast, c.curvature, c.residual, c.position_std);
      kept += end - first;
    }
    count_ = kept;
  }

 private:
  Index count_;
  Buffer<std::byte> memory_;
  EdgeColumns columns_;
};

}  // namespace edgefold
