// The noise model, read at one place.
#pragma once

#include "image/statistics.hpp"

namespace edgefold {

// What multiplies the sigmas of the model's bands at (y, x) in the whole image, where the
// normalised brightness is `level`.
inline double noise_factor(const Statistics& statistics, double y, double x, double level) {
  const NoiseModel& model = statistics.noise_model;
  const double brightness = statistics.offset + level / statistics.gain;
  const double growth = std::max(1.0, 1 + model.growth * (brightness - model.quiet_level));
  return std::sqrt(growth) * (model.map.factors.empty() ? 1 : model.map.at(y, x));
}

}  // namespace edgefold
