// Which way an image's structure runs at each place, and how clearly.
#pragma once

#include <vector>

#include "edgefold/image.hpp"

namespace ef {

enum class OrientationMethod {
  adaptive,    // chooses its scales at each place
  multiscale,  // Feng and Milanfar's fixed rule
  single,      // one block
};

struct OrientationOptions : ImageOptions {
  OrientationMethod method = OrientationMethod::adaptive;
  int window = 9;             // the side of the finest block, from 2 to 255 px
  std::optional<int> levels;  // scales, from 1 to 8; by default 5, 4 and 1 for the three methods
  int step = 1;               // the spacing of blocks, from 1 to 4096 px
  bool p_values = false;      // whether to fill Field::p_value
};

// Row-major planes with a sample for each block. Block i is centred at i * step + (step - 1) / 2.
struct Field {
  std::ptrdiff_t width = 0, height = 0;  // the image's over `step`, rounded up
  std::vector<float> angle;      // along the structure, in (-pi/2, pi/2]; NaN without a gradient
  std::vector<float> coherence;  // from 0 to 1
  std::vector<float> energy;     // the mean squared gradient
  std::vector<float> p_value;  // the chance that the image's noise alone gives this much coherence
};

// Colour is read as luma.
Field orientation(const ImageView& image, const OrientationOptions& options = {});

}  // namespace ef
