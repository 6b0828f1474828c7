// An image's noise in the form that the filters need: which planes to filter, the spectrum of each,
// and a level at each brightness and place.
#pragma once

#include "image/statistics.hpp"

namespace edgefold::filtering {

// Colour is sampled both as opponent planes and as channels. Parts add up, as those of a Sample do.
struct NoiseSample {
  Sample planes, channels[3];
  int colours = 0;
  bool may_turn = true;  // into opponent planes

  void add(const Tile& tile, const std::vector<Index>& tops, const std::vector<Index>& lefts,
           bool opponents);
  void merge(const NoiseSample& other);
  bool is_enough() const { return planes.is_enough(); }
};

// The bands of the noise, joined by a curve. Above the gradient's band it falls to the finest as a
// Gaussian does, at the rate that gives a pixel its sigma.
struct Spectrum : NoiseBands {
  double fall = 0;

  Spectrum() = default;
  Spectrum(const NoiseBands& bands, double gain);

  // The sigma of the white noise that would be as strong at so many cycles/px.
  double at(double frequency) const;
};

struct NoiseProfile {
  // One for all opponent planes, or one for each channel. They share an offset and a gain, and
  // their growth and map multiply the spectra.
  std::vector<Statistics> statistics;
  bool turned = true;   // as in Source
  Spectrum spectra[3];  // in the working units
  double sigma = 0;     // of a typical pixel, in the image's units, as the RMS over channels
  int colours = 1;
};

NoiseProfile profile_of(const NoiseSample& sample, const Lattice& lattice);
NoiseProfile measure_profile(const Tile& image, bool may_turn = true);

// The same image, with noise that is white and even, and has this sigma in each channel. Opponent
// planes share it as they did, or equally if they had none.
NoiseProfile with_white_noise(NoiseProfile profile, double sigma);

}  // namespace edgefold::filtering
