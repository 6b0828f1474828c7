// Where two edges meet or cross: L, T and X junctions.
#pragma once

#include <array>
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

// One for each rough (x, y), in order: the corner within 3 px plus its own blur, or NaN throughout.
std::vector<Corner> corners_near(const ImageView& image,
                                 const std::vector<std::array<double, 2>>& points,
                                 const ImageOptions& options = {});

}  // namespace ef
