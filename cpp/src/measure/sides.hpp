// The straight sides of a contour.
#pragma once

#include "measure/path.hpp"

namespace edgefold::measure {

// Among the points that are not yet `taken`, which it marks.
std::vector<Run> find_sides(const Path& path, std::vector<std::uint8_t>& taken);

}  // namespace edgefold::measure
