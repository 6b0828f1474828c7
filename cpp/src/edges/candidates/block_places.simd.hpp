// Where an index lies in a block's planes.
#pragma once

#include "edges/candidates/block.hpp"
#include "simd/sideways.hpp"

namespace edgefold {
namespace {

EDGEFOLD_INLINE Two<Floats> row_and_column(Ints index) {
  const Floats place = to_floats(index),
               row = floor((place + (Block::kPixelHalo + 0.5f)) * (1.0f / Block::kStride));
  return {row, place - row * Floats(Block::kStride)};
}

// Whether any pixel is missing from the square with this corner.
EDGEFOLD_INLINE Mask is_beyond(const IntegerPlane& plane, Floats row, Floats column, int side) {
  return (row < Floats(plane.top)) | (row > Floats(plane.bottom - side)) |
         (column < Floats(plane.left)) | (column > Floats(plane.right - side));
}

}  // namespace
}  // namespace edgefold
