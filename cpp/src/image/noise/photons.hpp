// The noise of photons that were counted on a black ground.
#pragma once

#include <optional>

#include "image/noise.hpp"

namespace edgefold::noise {

// Nothing, unless the sample bears that out. `step` is that of the image's quantisation.
std::optional<NoiseModel> photons_on_black(const Sample& sample, double step);

}  // namespace edgefold::noise
