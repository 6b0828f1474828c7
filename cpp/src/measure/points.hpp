// What the fits need to know of edge points.
#pragma once

#include "edgefold/edges.hpp"
#include "measure/shapes.hpp"

namespace edgefold::measure {

// Throws std::invalid_argument if any is not finite.
Points points_to_fit(const ef::Edges& edges);

}  // namespace edgefold::measure
