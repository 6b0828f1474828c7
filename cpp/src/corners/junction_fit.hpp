// From a candidate pixel to a sub-pixel corner, or to nothing.
#pragma once

#include <optional>

#include "corners/plane.hpp"

namespace edgefold::corners {

struct JunctionFit {
  double x, y, blur;  // in the plane's pixels
};

// Fits two crossing edges near (x, y), over as wide a disc as they explain. Gives nothing if they
// are too blurred for this octave, nearly parallel, or no better than one smooth arc.
std::optional<JunctionFit> fit_junction(const Plane& plane, Index x, Index y);

}  // namespace edgefold::corners
