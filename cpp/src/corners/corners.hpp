// Corners from the second singular value across scales, as Feng and Milanfar propose.
#pragma once

#include <vector>

#include "image/statistics.hpp"

namespace edgefold::corners {

struct Corner {
  double x, y;
  double scale;     // sigma of its blur in px, the pixel's aperture included
  double strength;  // s2, in the image's units for each pixel of the octave that found it
};

// The corners of a whole image, strongest first. Works on a float copy of one octave at a time.
std::vector<Corner> find_corners(const Tile& image, const Statistics& statistics, int threads);

}  // namespace edgefold::corners
