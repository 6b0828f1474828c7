// The straight sides of parts, from an image's segments.
#pragma once

#include "measure/path.hpp"
#include "measure/points.hpp"

namespace edgefold::measure {

// A shape, with the path and the place along it by which it is listed.
struct Listed {
  int path, place;
  ef::Shape shape;
};

// The segments that are straight, go on past burrs, and are not among the points that are `taken`.
// `paths` hold the points of `scaled`, which are those of `edges`.
std::vector<Listed> find_sides(const ef::Edges& edges, const ScaledPoints& scaled,
                               const std::vector<Path>& paths,
                               const std::vector<std::uint8_t>& taken, int threads);

}  // namespace edgefold::measure
