// Whole circles and ellipses, from the arcs of them that show.
#pragma once

#include "measure/arcs.hpp"
#include "measure/points.hpp"

namespace edgefold::measure {

struct PathArc : Arc {
  const Path* path;
};

using Curve =
    std::vector<PathArc>;  // arcs of one shape. The first is the longest, and has that shape.

// Arcs join if one circle fits them about as well as their own do, with the same side bright.
std::vector<Curve> join_arcs(std::vector<PathArc> arcs);

// None unless its points determine it.
std::optional<ef::Shape> shape_of(const Curve& curve, double unit);

}  // namespace edgefold::measure
