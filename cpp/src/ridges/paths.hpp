// Puts points in order along their lines, and finds where those meet. The points may come in any
// order, but that of find_ridges is best: only the ends of its chains are left to join.
#pragma once

#include <array>

#include "base/vec2.hpp"
#include "contours/contours.hpp"

namespace edgefold::ridges {

struct LinePoints {
  const double *x, *y;
  const float *angle, *width, *contrast;
  std::int32_t count;

  Vec2 place(std::int32_t i) const { return {x[i], y[i]}; }
  bool is_dark(std::int32_t i) const { return contrast[i] < 0; }
};

// Every point is in exactly one path. At a junction the straightest arms carry on.
struct Paths : Contours {
  std::vector<Vec2> junctions;
  // The junctions, or -1, where each starts and ends.
  std::vector<std::array<std::int32_t, 2>> ends_at;
  std::vector<double> lengths;  // px, up to those
  std::vector<double> widths;   // the mean over its points
};

// Throws std::invalid_argument for points that are not finite or not those of one image.
Paths trace_paths(const LinePoints& points);

}  // namespace edgefold::ridges
