// An upper bound on an image's white noise that needs no smooth region.
#pragma once

#include "image/tile.hpp"

namespace edgefold {

// White noise adds its variance along every direction of patch space, so its sigma is at most that
// of the patches' last principal component. Infinity if there are too few patches to tell.
double most_white_noise(const float* plane, Index height, Index width);

}  // namespace edgefold
