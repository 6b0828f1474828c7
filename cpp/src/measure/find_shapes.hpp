// The circles, ellipses and straight sides among an image's edges.
#pragma once

#include "edgefold/fits.hpp"

namespace edgefold::measure {

std::vector<ef::Shape> find_shapes(const ef::Edges& edges, int threads);

}  // namespace edgefold::measure
