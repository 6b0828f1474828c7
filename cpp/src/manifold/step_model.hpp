// The patches that a blurred, curved step leaves on square pixels.
#pragma once

#include "manifold/matrix.hpp"

namespace edgefold {

// A circular step from 0 to 1, seen through a Gaussian.
struct Step {
  double direction = 0;  // of the normal, dark to bright: radians, counter-clockwise as displayed
  double position = 0;   // px from the origin to the edge, along the normal
  double blur = 0;       // the Gaussian's sigma in px, before the pixel's aperture
  double curvature = 0;  // 1/px, positive when the bright side is inside
};

// A unit step blurred by a unit Gaussian, `z` from its edge.
double normal_cdf(double z);

// One patch for each row (direction, position, blur, curvature) of `steps`, at the pixel centres
// (x, y) in the rows of `pixels`.
Rows<double> render_steps(const RowsView<double>& steps, const RowsView<double>& pixels,
                          int threads);

}  // namespace edgefold
