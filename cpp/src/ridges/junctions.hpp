// Where paths of one polarity cross, and where one would run into another.
#pragma once

#include "ridges/paths.hpp"

namespace edgefold::ridges {

// A path is at a junction just before its point `index`, which is its size if it ends there.
struct Stop {
  std::int32_t path, index, junction;
};

struct Junctions {
  std::vector<Vec2> places;
  std::vector<double> radii;  // px, within which the lines merge
  std::vector<Stop> stops;    // in order along each path, path after path
};

// Meetings within about a line's width are one junction.
Junctions find_junctions(const LinePoints& points, const Contours& paths);

}  // namespace edgefold::ridges
