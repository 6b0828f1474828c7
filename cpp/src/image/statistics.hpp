// What the defaults need to know about a whole image, from a sample of 8 x 8 blocks.
#pragma once

#include "image/tile.hpp"

namespace edgefold {

struct Statistics {
  // Stages work on (stored - offset) * gain, which is near 1 whatever the image's units. The
  // offset is a stored value and the gain a power of two, so integers convert exactly.
  double offset = 0, gain = 1;

  // In the image's units. For colour, these are of luma or of the first opponent plane.
  double noise = 0;  // sigma of the white noise that would disturb an edge as much as this does
  double range = 0;  // between the dark and bright parts, without outliers and empty expanses
  double step = 0;   // of quantisation: the least difference between neighbouring values

  double whiteness = 1;     // the share of `noise` that reaches the finest detail
  double chroma_noise = 0;  // in each of the other opponent planes

  // Photon noise grows with brightness. Where this line lies above `noise`, it holds instead:
  // the variance of normalised values, as a function of the normalised value.
  double variance_intercept = 0, variance_slope = 0;

  // RMS over the stored channels.
  double channel_noise() const { return std::hypot(noise, chroma_noise, chroma_noise); }

  // Sets channel_noise(), and keeps its division between grey and colour.
  void dictate_noise(double sigma);
};

// With `opponents`, colour is measured as Rendering::opponents reads it, and `range` spans all
// planes.
Statistics measure_statistics(const Tile& image, bool opponents = false);

struct Sample;
Statistics statistics_of(const Sample& sample);

}  // namespace edgefold
