// The circles, ellipses and straight sides that a contour is made of.
#pragma once

#include <cstddef>

#include "measure/shapes.hpp"

namespace edgefold::measure {

enum class Kind { line, circle, ellipse };

// A run of a contour's points. On a closed contour it may wrap around the end.
struct Piece {
  Kind kind;
  std::size_t first, count;
};

// `path` is in contour order. Pieces are too, and stretches that are none of the shapes are left
// out.
std::vector<Piece> split_outline(const Points& path, bool closed);

}  // namespace edgefold::measure
