// The stretches of a contour that are circular or elliptical.
#pragma once

#include <variant>

#include "measure/path.hpp"

namespace edgefold::measure {

inline constexpr int kFewestPoints = 14;  // of a contour that can hold a shape

struct Arc {
  std::variant<Circle, Ellipse> shape;
  Run run;
  double turn;  // of its normals, net; the sign tells which side is bright
};

// Some are too short to determine their circle alone. Marks their points as `taken`.
std::vector<Arc> find_arcs(const Path& path, std::vector<std::uint8_t>& taken);

}  // namespace edgefold::measure
