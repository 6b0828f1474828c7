// Dust and burrs throw an outline off its course, so that its ends miss each other.
#pragma once

#include "contours/contours.hpp"

namespace edgefold {

// Where one long contour ends near the start of another, or its own, and both head the same way,
// joins them at their closest. What overshoots that place becomes a contour of its own.
Contours mend(Contours contours, const OrientedPoints& points);

}  // namespace edgefold
