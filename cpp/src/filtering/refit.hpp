// Edge points measured again, on a manifold of the caller's own step edges.
#pragma once

#include <array>

#include "image/tile.hpp"
#include "image/transfer.hpp"
#include "manifold/manifold.hpp"

namespace edgefold {

struct RefitOptions {
  std::array<int, 3> labels;  // which parameters are direction, position and blur
  Transfer transfer = {};
  int threads = 0;
};

// From rows of (x, y, direction) to rows of (x, y, direction, blur, contrast, residual). A row is
// NaN if its window is incomplete, or if the manifold finds no edge near the point.
Rows<double> refit(const Tile& image, const Manifold& manifold, const Rows<bool>& window,
                   const RowsView<double>& points, const RefitOptions& options);

}  // namespace edgefold
