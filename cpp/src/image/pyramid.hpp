// Between scales. Every level is pooled() from a finer one, with tent_window or binomial_window.
// A pixel with a missing tap is missing, at the border too: a cut filter would let aliasing
// through.
#pragma once

#include "image/pooling.hpp"

namespace edgefold {

// The part of the whole image, reduced by `scale`, that a tile covers. Pixel i of the reduced
// image is centred at scale * i + (scale - 1) / 2 in the full one.
struct Octave {
  Octave(const Tile& tile, int reduction);

  int scale;
  Index top, left, height, width;

  // The variance, in reduced px squared, that reducing adds beyond a reduced pixel's aperture.
  double added_variance() const { return scale == 1 ? 0 : (1 + 2.0 / (scale * scale)) / 12; }
};

namespace image {

// Row y of `child`, a grid twice as fine as the parent's, by bilinear interpolation. Holds two
// rows.
void enlarge_row(RowSource& parent, const Grid& child, Index y, float* to);

}  // namespace image

}  // namespace edgefold
