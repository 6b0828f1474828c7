// The minimum-zone, or Chebyshev, fit.
#pragma once

#include "measure/geometry.hpp"

namespace edgefold::measure {

// The shape from which the furthest point is nearest, sought from a `start` that is close to it.
template <class Shape>
Shape minimum_zone(Shape start, const Points& points);

}  // namespace edgefold::measure
