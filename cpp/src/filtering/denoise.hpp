// An image rebuilt from the projections of its overlapping patches (Huggins and Zucker, Figure 4),
// keeping whatever the manifold does not explain and the noise could not have made.
#pragma once

#include <optional>
#include <vector>

#include "image/tile.hpp"
#include "manifold/local_pca.hpp"

namespace edgefold {

struct DenoiseOptions {
  std::optional<double> noise;  // sigma in each channel, in the image's units
  int threads = 0;
};

// `result` is a native, contiguous copy of the image, and is changed in place. Missing pixels stay
// as they are. Returns the sigma of the noise, as the RMS over channels.
double denoise(const Tile& image, const LocalPca& pca, const Rows<bool>& window, bool normalised,
               const DenoiseOptions& options, std::byte* result);

}  // namespace edgefold
