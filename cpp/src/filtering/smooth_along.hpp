// Smoothing that the orientation field steers.
#pragma once

#include "filtering/blocks.hpp"

namespace edgefold::filtering {

// A length is the sigma of the smoothing along the structure, in px.
inline constexpr double kShortestLength = 0.5, kLongestLength = 32;

// With this many px around the result, a tile gives the whole image's answer. The tile and the
// result must start at multiples of 4 px.
Index smoothing_halo(double length);

void smooth_along(const Tile& tile, const Statistics& statistics, double length, int threads,
                  const Result& result);

}  // namespace edgefold::filtering
