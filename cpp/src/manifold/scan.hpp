// Manifold::project at every pixel.
#pragma once

#include <cstdint>

#include "image/tile.hpp"
#include "manifold/manifold.hpp"

namespace edgefold {

struct ScanPlanes {
  std::int32_t* cell;
  float* coordinates;  // height x width x components
  float* distance;
  float* parameters;  // parameters x height x width
};

// A pixel's window has it at (rows / 2, columns / 2). A thread holds one band of rows at a time.
void scan(const Tile& image, const Manifold& manifold, const Rows<bool>& window, int threads,
          const ScanPlanes& planes);

}  // namespace edgefold
