// A first guess at a shape among clutter.
#pragma once

#include "measure/geometry.hpp"

namespace edgefold::measure {

// The shape that the most points lie on, to within `band`. A curve gets next to no credit for a
// straight run. The sampling is seeded, so results repeat.
template <class Shape>
std::optional<Shape> consensus(const Points& points, double band);

inline bool supports(const Point& p, const Foot& foot, double band) {
  return std::abs(foot.distance) < band && runs_along(p, foot);
}

}  // namespace edgefold::measure
