// The stages that the methods share. `depth` is how many consecutive rows the next stage holds.
#pragma once

#include "image/statistics.hpp"
#include "orientation/kernels.hpp"
#include "orientation/rows.hpp"
#include "orientation/windows.hpp"

namespace edgefold::orientation {

inline Grid grid_of(const Tile& tile) {
  return {tile.top, tile.left, tile.pixels.height, tile.pixels.width};
}

// Normalised luma, NaN where it is missing.
Rows pixels(const Tile& tile, const Statistics& statistics, int depth);

// GradientRows. Holds 2 * radius_of(filter) + 1 rows of the image.
Rows gradients(Rows image, GradientFilter filter, int depth);

// TensorRows: the Gram matrix of the gradients under each position of the window.
Rows tensors(Rows gradients, const Window& window, int depth);

// Writes row y of the field. OrientationKernels::describe explains the other arguments.
using Describer = std::function<void(Index y, const float* pixels, float unit, FieldRow to)>;

// Takes the angle from `doubled`, and the rest from `tensors`.
Describer described(Rows tensors, Rows doubled);

// The same for the tensors of blocks of kUsualBlock px at every pixel, in less time.
Describer usual_blocks(Rows gradients);

// The window's mean of the first `channels` channels, or of all.
Rows pooled(Rows source, const Window& window, int depth, int channels = 0);

// Row y of `child`, a grid twice as fine as the parent's, by bilinear interpolation. Holds two
// rows.
void enlarge_row(RowSource& parent, const Grid& child, Index y, float* to);

}  // namespace edgefold::orientation
