// One octave of a tile as normalised floats, with its noise.
#pragma once

#include "image/pyramid.hpp"
#include "image/rows.hpp"
#include "image/statistics.hpp"

namespace edgefold::corners {

// Places are in its own pixels, from its first.
class Plane {
 public:
  static constexpr Index kBlankRows = 6;  // of NaN above and below, as there are at each side

  Plane(const Tile& tile, const Statistics& statistics, int reduction, int threads);

  const Octave& octave() const { return octave_; }
  Index height() const { return octave_.height; }
  Index width() const { return octave_.width; }
  Index stride() const { return pixels_.layout.row_size(); }
  const float* row(Index y) const { return pixels_.row(y); }  // NaN where missing
  image::Rows rows() const { return pixels_.rows(); }

  // To and from the pixels of the whole image.
  double image_x(double x) const { return enlarged(x + octave_.left); }
  double image_y(double y) const { return enlarged(y + octave_.top); }
  double own_x(double x) const { return reduced(x) - octave_.left; }
  double own_y(double y) const { return reduced(y) - octave_.top; }

  // The sigma of the white noise that would disturb a gradient as much as the real noise does:
  // where it is least, and at a place whose brightness is `level`.
  double least_noise() const { return least_noise_; }
  double noise(double x, double y, double level) const;

 private:
  double enlarged(double at) const { return octave_.scale * (at + 0.5) - 0.5; }
  double reduced(double at) const { return (at + 0.5) / octave_.scale - 0.5; }

  const Statistics& statistics_;
  Octave octave_;
  double least_noise_;
  Buffer<float> memory_;
  image::Plane pixels_;
};

}  // namespace edgefold::corners
