// From crests to lines.
#pragma once

#include "ridges/crests.hpp"
#include "ridges/sites.hpp"

namespace edgefold::ridges {

// Links the crests, and keeps the chains with enough evidence. Their sites have only pixels and
// flags as yet. A loop is open between two pixels that touch.
Sites follow_lines(const Level& level, const Crests& crests, int threads, Buffers& buffers,
                   SiteMemory& memory);

}  // namespace edgefold::ridges
