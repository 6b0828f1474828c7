// A manifold's window as runs of pixels in rows of a given stride.
#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "image/tile.hpp"
#include "manifold/footprint.hpp"
#include "manifold/matrix.hpp"

namespace edgefold {

class WindowRuns {
 public:
  WindowRuns(const Rows<bool>& window, Index stride) : pixels_(static_cast<int>(window.count())) {
    for (Index y = 0; y < window.rows(); ++y) {
      for (Index x = 0; x < window.cols(); ++x) {
        if (!window(y, x)) continue;
        if (x == 0 || !window(y, x - 1)) runs_.push_back({y * stride + x, 0});
        ++runs_.back().length;
      }
    }
  }

  Footprint footprint() const {
    return {runs_.data(), static_cast<int>(runs_.size()), pixels_, padded(pixels_)};
  }

  static int padded(Index count) { return static_cast<int>(round_up(count, kMaxLanes)); }

 private:
  std::vector<Run> runs_;
  int pixels_;
};

}  // namespace edgefold
