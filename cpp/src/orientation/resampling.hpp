// From a method's own samples to the field's blocks, by linear interpolation.
#pragma once

#include <array>

#include "image/rows.hpp"

namespace edgefold::orientation {

// Where the centre of a cell lies among `count` samples from `first` on, `pitch` to a cell. The
// last cell's centre may lie beyond the image, and takes the last sample.
struct Between {
  Between(Index cell, double pitch, Index first, Index count);

  Index sample;
  float onward;  // the share of the way to the next
};

// The first `channels` channels at the centres of `cells`. `pitch` is down and along.
image::Rows resampled(image::Rows source, int channels, const image::Grid& cells,
                      std::array<double, 2> pitch);

}  // namespace edgefold::orientation
