// Several octaves see each line, and one is to report it.
#pragma once

#include "ridges/sites.hpp"

namespace edgefold::ridges {

// Drops the sites of the others. Each octave halves the one before it.
void report_each_once(const std::vector<Sites>& octaves, Buffers& buffers);

}  // namespace edgefold::ridges
