// How blurred an image's sharp edges are, whatever its content or contrast.
#pragma once

#include "edgefold/image.hpp"

namespace ef {

struct Sharpness {
  double blur;  // sigma of the Gaussian before the pixel's aperture; NaN if there are no edges
  int points;   // how many edge points the figure rests on

  // Cycles per px at which that Gaussian and a square pixel pass half the contrast.
  double mtf50() const;
};

struct SharpnessOptions : ImageOptions {
  Transfer transfer = Transfer::linear;
};

Sharpness sharpness(const ImageView& image, const SharpnessOptions& options = {});

}  // namespace ef
