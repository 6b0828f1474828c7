// Where two edges meet or cross: L, T and X junctions.
#pragma once

#include <vector>

#include "edgefold/image.hpp"

namespace ef {

struct Corner {
  double x, y;
  double scale;     // sigma of its blur, the pixel's aperture included
  double strength;  // the RMS gradient in its weakest direction
};

// Strongest first. Colour is read as luma.
std::vector<Corner> corners(const ImageView& image, const ImageOptions& options = {});

}  // namespace ef
