// The blur of an image's steepest edges. See docs/sharpness.md.
#pragma once

#include "edgefold/sharpness.hpp"
#include "edges/fit/edge_manifold.hpp"
#include "image/tile.hpp"
#include "image/transfer.hpp"

namespace edgefold::measure {

ef::Sharpness sharpness(const Tile& image, const EdgeManifold& manifold, const Transfer& transfer,
                        int threads);

}  // namespace edgefold::measure
