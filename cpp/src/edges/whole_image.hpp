// The detector on a whole image of any size, for callers in C++.
#pragma once

#include "edgefold/edges.hpp"
#include "edges/detect.hpp"

namespace edgefold {

// The code of white: that of the type if it has 8 or 16 bits, else the first that fits.
double srgb_white(PixelType type, const Statistics& statistics);

// The mask is the image's own, and that of `options` is not read.
ef::Edges detect_whole(const Tile& image, const StepManifold& manifold,
                       const ef::DetectOptions& options, Detector& detector);

}  // namespace edgefold
