// How much of the modelled noise a filter should remove.
#pragma once

#include "image/statistics.hpp"

namespace edgefold::noise {

// The shared model errs on the high side, since a detector may as well take texture for noise. A
// filter would wipe that texture out. So this keeps of the model what the sample bears out. Its map
// may be below 1.
NoiseModel removable(const Sample& sample, const Lattice& lattice, const Statistics& statistics);

}  // namespace edgefold::noise
