// The parts of an image that are noisier than the rest.
#pragma once

#include "image/noise/least.hpp"

namespace edgefold::noise {

struct Regions {
  NoiseMap map;
  double mean_rise = 0;  // of the logarithm of the variance, over the usable cells
};

// `shrink` undoes each cell's growth.
Regions find_regions(const Sample& sample, const Lattice& lattice, const Cells& cells,
                     const Values& shrink, const Least& least);

}  // namespace edgefold::noise
