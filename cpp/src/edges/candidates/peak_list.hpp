// The detector's own peaks, as the examples that its manifold is trained on.
#pragma once

#include <vector>

#include "edges/candidates/peaks.hpp"
#include "image/tile.hpp"

namespace edgefold {

// See Peaks. Values are in the image's units.
struct ListedPeak {
  float x, y, steep, shift, tangent, width, contrast, slope, flanks[Peaks::kFlanks];
};

// Of a grey image with that much white noise.
std::vector<ListedPeak> list_peaks(const Tile& image, float noise, float floor);

}  // namespace edgefold
