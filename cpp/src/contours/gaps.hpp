// Links across missing points and round corners.
#pragma once

#include "contours/contours.hpp"
#include "edges/chains/chain_kernels.hpp"

namespace edgefold {

// Joins each loose end to a loose start ahead of it, nearest pairs first.
void cross_gaps(const OrientedPoints& points, Links links, int threads);

}  // namespace edgefold
