// From a method's own samples to the field's blocks, by linear interpolation.
#pragma once

#include <array>

#include "image/rows.hpp"
#include "orientation/kernels.hpp"

namespace edgefold::orientation {

// Where the centre of a cell lies among `count` samples from `first` on, `pitch` to a cell. The
// last cell's centre may lie beyond the image, and takes the last sample.
struct Between {
  Between(Index cell, double pitch, Index first, Index count);

  Index sample;
  float onward;  // the share of the way to the next
};

// The same for each cell of a row.
class ColumnPlaces {
 public:
  ColumnPlaces(const image::Grid& cells, double pitch, const image::Grid& samples);
  operator BlockPlaces() const { return {samples_.data(), shares_.data()}; }

 private:
  std::vector<std::int32_t> samples_;
  std::vector<float> shares_;
};

// The first `channels` channels at the centres of `cells`. `pitch` is down and along.
image::Rows resampled(image::Rows source, int channels, const image::Grid& cells,
                      std::array<double, 2> pitch);

}  // namespace edgefold::orientation
