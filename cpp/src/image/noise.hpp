// The model of an image's noise: how it is correlated, and how it grows with brightness and place.
#pragma once

#include <vector>

#include "image/sample.hpp"

namespace edgefold {

// For each band, the sigma of the white noise that would be as strong there. Demosaicing,
// compression and enlarging empty the finer bands.
struct NoiseBands {
  double finest = 0;    // the white part of the noise
  double pixel = 0;     // all of it: the sigma of a pixel
  double gradient = 0;  // as the edge detector's filter sees it
  double broad = 0;     // as filters see it on any reduced image

  // What a gradient filter sees on the image reduced by `scale`.
  double on_octave(int scale) const { return scale == 1 ? gradient : broad / scale; }
};

// By how much the noise's sigma is multiplied, from place to place.
struct NoiseMap {
  std::vector<float> factors;  // row by row, each at least 1; empty if all are 1
  Index rows = 0, columns = 0;
  double top = 0, left = 0, pitch = 1;  // px in the whole image

  // Between those of the four nearest nodes. There must be some.
  float at(double y, double x) const;
};

// In the image's units.
struct NoiseModel {
  NoiseBands planes[3];  // where it is least: of luma alone, or of the opponent planes

  // The variance is multiplied by 1 + growth * (brightness - quiet_level), where that is more.
  double growth = 0, quiet_level = 0;
  NoiseMap map;
  double typical = 1;  // what both multiply the sigma by, as a geometric mean over the image

  // How many of a window's 3 x 3 gradients are independent, as a share of those in white noise.
  double independence = 1;
  double evidence = 0;  // the share of the cells that look like noise and nothing else
};

// `step` is that of the image's quantisation, or 0.
NoiseModel fit_noise(const Sample& sample, const Lattice& lattice, double step);

}  // namespace edgefold
