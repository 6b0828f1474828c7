// Where one contour may go on into another, or into its own start.
#pragma once

#include "base/buffer.hpp"
#include "contours/contours.hpp"

namespace edgefold {

// One rule judges them all. Each kind is sought among the longer contours that the last has made,
// which are fewer and surer of their course.
enum class Gaps {
  between_lone_points,  // that touch; it spares the next search most of its work
  between_ends,         // as wide as the blur accounts for
  behind_spurs,  // dust or a burr has thrown a long contour off its course, and it overshoots
};

struct Join {
  float cost;                // px
  std::int32_t from, to;     // contours
  std::int32_t last, first;  // the places in `order` where it leaves the one and enters the other
};

// Cheapest first.
std::vector<Join> find_joins(const Contours& contours, const OrientedPoints& points, Gaps gaps,
                             int threads);

}  // namespace edgefold
