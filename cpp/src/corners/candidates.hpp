// Peaks of s2, the second singular value of the gradients in a Gaussian window.
#pragma once

#include <vector>

#include "corners/plane.hpp"

namespace edgefold::corners {

struct Candidate {
  Index x, y;
  float strength;  // s2: the RMS gradient in the direction in which it is least
};

// The peaks in `rows` rows from `first_row` that stand above `floor` and the noise, in raster
// order.
std::vector<Candidate> find_candidates(const Plane& plane, Index first_row, Index rows,
                                       double floor);

// The most that s2 reaches within `reach` px of a pixel, along each axis.
float strength_near(const Plane& plane, Index x, Index y, Index reach);

}  // namespace edgefold::corners
