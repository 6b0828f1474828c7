// Missing pixels, filled from the rims of their holes.
#pragma once

#include "image/tile.hpp"

namespace edgefold::filtering {

// In `depth` layers, each NaN becomes the mean of the numbers among its eight neighbours. The
// pixels around the rectangle are read too, as is a vector past each row, and stay as they are.
void fill_holes(float* first, Index stride, Index height, Index width, int depth);

}  // namespace edgefold::filtering
