// An image rebuilt from the projections of its overlapping patches (Huggins and Zucker, Figure 4),
// keeping whatever the manifold does not explain and the noise could not have made.
#pragma once

#include "filtering/blocks.hpp"
#include "filtering/noise_profile.hpp"
#include "manifold/local_pca.hpp"

namespace edgefold::filtering {

// A manifold that is not normalised knows the levels of channels, and not of their differences, so
// its profile must not be turned. A tile needs the window's side and kFillDepth around the result.
void reconstruct(const Tile& tile, const NoiseProfile& profile, const LocalPca& pca,
                 const Rows<bool>& window, bool normalised, int threads, const Result& result);

}  // namespace edgefold::filtering
