// An image as planes to be filtered apart: itself if grey, or else brightness and two colour
// differences. These are an orthonormal turn of RGB, so independent noise keeps its sigma.
#pragma once

#include <vector>

#include "image/statistics.hpp"

namespace edgefold {

class ColourPlanes {
 public:
  // With `turned` false, the planes are the channels themselves.
  ColourPlanes(const Tile& image, bool turned);

  int count() const { return image_.pixels.colours(); }
  const Statistics& statistics() const { return statistics_; }

  // Writes rows [top, top + rows) of each plane, in working units, with `margin` more pixels on
  // either side. Beyond its border the image is mirrored.
  void read(Index top, Index rows, Index margin, Index stride, float* const* planes) const;

  // The sigma of the white part of one plane's noise, in working units.
  double measure_noise(int plane) const;

  // Adds a row of changes to each plane to row y of `result`, a native, contiguous array of the
  // image's shape and type. Integers are rounded and clipped.
  void add_changes(Index y, float* const* changes, std::byte* result) const;

 private:
  const Tile& image_;
  bool turned_;
  Statistics statistics_;
};

}  // namespace edgefold
