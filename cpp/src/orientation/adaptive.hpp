// The adaptive method, for a caller that needs no detail finer than its own cells.
#pragma once

#include "orientation/field.hpp"

namespace edgefold::orientation::adaptive {

// The filter stops a level early, at a sample every 4 px. There must be two levels or more, and
// `halo(options)` holds.
void measure_coarsely(const Tile& tile, const Statistics& statistics, const Options& options,
                      int threads, const Field& field);

}  // namespace edgefold::orientation::adaptive
