// Corners from the second singular value across scales, as Feng and Milanfar propose.
#pragma once

#include <vector>

#include "edgefold/corners.hpp"
#include "image/statistics.hpp"

namespace edgefold::corners {

using ef::Corner;
using Places = std::vector<std::array<double, 2>>;  // (x, y)

// The corners of a whole image, strongest first. Works on a float copy of one octave at a time.
std::vector<Corner> find_corners(const Tile& image, const Statistics& statistics, int threads);

// The corner within 3 px and its own blur of each point, or NaN throughout. It
// reads only the pixels around them.
std::vector<Corner> refine_corners(const Tile& image, const Statistics& statistics,
                                   const Places& points, int threads);

}  // namespace edgefold::corners
