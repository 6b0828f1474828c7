// Contours as thin lines of pixels.
#pragma once

#include "contours/contours.hpp"
#include "image/tile.hpp"

namespace edgefold {

// Sets to 1 the pixel nearest each point, and those between two points that touch. A closed contour
// has its gaps drawn too, so no path of side-by-side pixels leads out of it. With `all_gaps` so has
// an open one. The mask's rows are contiguous.
void draw_contours(const Contours& contours, const double* x, const double* y, Index height,
                   Index width, std::uint8_t* mask, bool all_gaps = false);

}  // namespace edgefold
