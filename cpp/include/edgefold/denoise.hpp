// Removes noise, and keeps texture, colour and depth.
#pragma once

#include <vector>

#include "edgefold/image.hpp"

namespace ef {

struct DenoiseOptions : ImageOptions {
  std::optional<double> noise;  // sigma in each channel, in the image's units; by default estimated
};

// Packed rows of interleaved channels. T is the image's own type, from std::uint8_t and the other
// integers of fixed width to float and double. Missing pixels and a fourth channel are copied.
template <class T>
std::vector<T> denoise(const ImageView& image, const DenoiseOptions& options = {});

}  // namespace ef
