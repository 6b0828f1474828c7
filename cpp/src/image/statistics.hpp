// What the defaults need to know about a whole image, from a sample of its cells.
#pragma once

#include "image/noise.hpp"
#include "image/tile.hpp"

namespace edgefold {

struct Statistics {
  // Stages work on (stored - offset) * gain, which is near 1 whatever the image's units. The
  // offset is a stored value and the gain a power of two, so integers convert exactly.
  double offset = 0, gain = 1;

  // In the image's units. For colour, these are of luma or of the first opponent plane.
  double noise = 0;  // the typical sigma of the white noise that would disturb an edge as much
  double range = 0;  // between the dark and bright parts, without outliers and empty expanses
  double step = 0;   // of quantisation: the least difference between neighbouring values
  double stair = 0;  // the same in a drawing or a thresholded image, whose `step` is 0

  NoiseModel noise_model;

  // The same as `noise`, as the RMS over the stored channels.
  double channel_noise() const;

  // Makes the noise white and even, with this channel_noise(). It keeps its division between grey
  // and colour.
  void dictate_noise(double sigma);
};

// With `opponents`, colour is measured as Rendering::opponents reads it, and `range` spans all
// planes.
Statistics measure_statistics(const Tile& image, bool opponents = false);

Statistics statistics_of(const Sample& sample, const Lattice& lattice);

}  // namespace edgefold
