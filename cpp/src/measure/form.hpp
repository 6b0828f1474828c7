// Tells a part's own form from clutter, given a shape that is near it.
#pragma once

#include "measure/descent.hpp"

namespace edgefold::measure {

struct Outline {
  const Points& points;
  const Feet& feet;
  std::vector<double> places;  // from Unrolling
  double perimeter;
  int parameters;  // of the shape
};

struct Weighing {
  Weights weights;
  std::vector<bool> inliers{};  // the others have little weight, or none
  std::size_t count = 0;        // of the points that have any
  double form = 0;              // px: sigma of the outline about the shape
  double span = 0;              // px along the shape, of the points that had weight
};

// New weights, from the scatter of the points that `held` weight, or from `most_form` if that is
// less.
Weighing weigh(const Outline& outline, const Weights& held, double most_form);

}  // namespace edgefold::measure
