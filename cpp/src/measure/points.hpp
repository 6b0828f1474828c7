// What the fits need to know of points, in px whatever the caller's unit.
#pragma once

#include "edgefold/fits.hpp"
#include "measure/geometry.hpp"

namespace edgefold::measure {

struct ScaledPoints {
  Points points;
  double unit;  // the caller's length for each px
};

// Both throw std::invalid_argument if a point is not finite. Bare positions have no pixels, so
// their spacing stands in for one.
ScaledPoints points_to_fit(const ef::Edges& edges);
ScaledPoints points_to_fit(const std::vector<ef::Position>& positions);

}  // namespace edgefold::measure
