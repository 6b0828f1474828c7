// Where edges cross a segment.
#pragma once

#include "edgefold/fits.hpp"

namespace edgefold::measure {

std::vector<ef::Crossing> caliper(const ef::Edges& edges, ef::Position start, ef::Position end,
                                  const ef::CaliperOptions& options);

}  // namespace edgefold::measure
