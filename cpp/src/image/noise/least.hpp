// The noise where it is least, band by band.
#pragma once

#include "image/noise.hpp"
#include "image/noise/cells.hpp"

namespace edgefold::noise {

struct Least {
  // `shrink` undoes each cell's growth.
  Least(const Cells& cells, const Values& shrink);

  NoiseBands bands;           // as variances
  double soft_roughness = 0;  // of the quiet cells; 0 if there are none
  double independence = 1;    // see NoiseModel
};

}  // namespace edgefold::noise
