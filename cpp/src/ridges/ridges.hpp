// Centre lines of a tile, with their widths.
#pragma once

#include "ridges/bars.hpp"
#include "ridges/points.hpp"

namespace edgefold::ridges {

// A point depends on the pixels within this many of it: on the coarsest octave, the faintest chain
// that has enough evidence.
inline constexpr int kHalo = 512;

// `statistics` are the whole image's, of luma. Positions are in the whole image, and within
// `wanted`.
Points find_ridges(const Tile& tile, const Statistics& statistics, const ProjectionTables& manifold,
                   Options options, const Bounds& wanted);

}  // namespace edgefold::ridges
