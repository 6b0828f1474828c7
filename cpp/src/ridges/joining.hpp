// Joins runs of points end to end. An end's number is 2 * run, plus 1 if it is the last point.
#pragma once

#include "ridges/junctions.hpp"

namespace edgefold::ridges {

// Across the gaps that lines surely go on through.
Contours join_across_gaps(const LinePoints& points, const Contours& chains);

// Cuts the paths at their junctions, and joins the straightest arms. Ends that are still loose may
// then turn corners. It leaves the sizes to be measured.
Paths join_at_junctions(const LinePoints& points, const Contours& paths,
                        const Junctions& junctions);

}  // namespace edgefold::ridges
