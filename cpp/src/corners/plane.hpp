// One octave of an image as normalised floats.
#pragma once

#include "image/rows.hpp"

namespace edgefold::corners {

struct Plane {
  image::Plane pixels;  // NaN where missing, on a grid that starts at (0, 0)
  Index height, width;
  double noise;  // the sigma of the white noise that would disturb a gradient as much

  float at(Index y, Index x) const {
    const bool inside = y >= 0 && y < height && x >= 0 && x < width;
    return inside ? pixels.row(y)[x] : std::numeric_limits<float>::quiet_NaN();
  }
};

}  // namespace edgefold::corners
