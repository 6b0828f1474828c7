// Whether an image's values are linear or sRGB, from its own edges.
//
// Optics blur symmetrically in light, so under the right curve a lone edge's gradient has the same
// centre through a narrow window as through a wide one. See docs/files.md.
#pragma once

#include "image/tile.hpp"

namespace edgefold {

// Columns of strong edge points, under either curve, in the tile's own coordinates.
struct EdgeSites {
  const double *x, *y;
  const float *direction, *blur, *curvature;
  Index count;
};

enum class CurveVerdict { unclear, linear, srgb };

// It reads a few hundred short rows of pixels, however many points there are.
CurveVerdict which_curve(const Tile& image, double white, const EdgeSites& sites);

}  // namespace edgefold
