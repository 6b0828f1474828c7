// Filters that keep an image's colour and depth. Each gives packed rows of interleaved channels.
// T is the image's own type, from std::uint8_t and the other integers of fixed width, or else float
// or double. Integers are dithered and clipped. Missing pixels and a fourth channel are copied.
#pragma once

#include <vector>

#include "edgefold/image.hpp"

namespace ef {

struct DenoiseOptions : ImageOptions {
  // The sigma of white noise in each channel, in the image's units. By default the noise is
  // measured.
  std::optional<double> noise;
};

// Removes noise, and keeps edges and texture.
template <class T>
std::vector<T> denoise(const ImageView& image, const DenoiseOptions& options = {});

struct SmoothAlongOptions : ImageOptions {
  double length = 5;  // the sigma of the smoothing along the structure, from 0.5 to 32 px
};

// Smooths along the local orientation, and evenly where there is none.
template <class T>
std::vector<T> smooth_along(const ImageView& image, const SmoothAlongOptions& options = {});

}  // namespace ef
