// The last stage of each method: from tensors to the rows of the field.
#pragma once

#include <array>

#include "image/rows.hpp"
#include "orientation/kernels.hpp"

namespace edgefold::orientation {

using image::Grid;
using image::Rows;

// Writes row y of the field. OrientationKernels::describe explains the other arguments.
using Describer = std::function<void(Index y, const float* pixels, float unit, FieldRow to)>;

// Takes the angle from `doubled`, and the rest from `tensors`.
Describer described(Rows tensors, Rows doubled);

// The same at the centres of `cells`, which lie `pitch` samples apart, down and along.
Describer described_at(const Grid& cells, std::array<double, 2> pitch, Rows tensors, Rows doubled);

// The same for the tensors of blocks of kUsualBlock px at every pixel, in less time.
Describer usual_blocks(Rows gradients);

}  // namespace edgefold::orientation
