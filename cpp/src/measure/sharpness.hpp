// The blur of an image's steepest edges. See docs/sharpness.md.
#pragma once

#include "edgefold/sharpness.hpp"
#include "edges/fit/step_manifold.hpp"
#include "image/tile.hpp"

namespace edgefold::measure {

ef::Sharpness sharpness(const Tile& image, const StepManifold& manifold, ef::Transfer transfer,
                        int threads);

}  // namespace edgefold::measure
