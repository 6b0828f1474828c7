// The structure tensor of a volume.
#pragma once

#include "orientation/volume/slices.hpp"

namespace edgefold::orientation::volume {

// TensorRow3s: the Gram matrix of the gradients under a window of step 2. `radius` is that of
// kFineFilter or of kCoarseFilter.
Slices halved_tensors(const Slices& voxels, int radius, const image::Window& window);

}  // namespace edgefold::orientation::volume
