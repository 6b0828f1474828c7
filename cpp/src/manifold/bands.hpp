// The window at every pixel of an image, a band of rows at a time.
#pragma once

#include <functional>

#include "image/statistics.hpp"
#include "manifold/window.hpp"

namespace edgefold {

// A pixel's window has it at (rows / 2, columns / 2). All that lies outside the image is NaN, and
// rows may be read two vectors past the last window.
struct Band {
  static constexpr Index kRows = 16;  // at most

  Index top, rows;
  Footprint window;
  const float* values;
  Index stride;

  // Of the window of the band's pixel (y, x).
  const float* corner(Index y, Index x) const { return values + y * stride + x; }
};

// Values are luma, normalised by `statistics`. Bands come in no fixed order.
void for_each_band(const Tile& image, const Statistics& statistics, const Rows<bool>& window,
                   int threads, const std::function<void(const Band&)>& visit);

}  // namespace edgefold
