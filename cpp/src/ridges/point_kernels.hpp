// The kernels that write points along the arcs between sites.
#pragma once

#include "ridges/records.hpp"

namespace edgefold::ridges {

// See Python's Ridges.
struct Columns {
  double *x, *y;
  float *angle, *width, *blur, *contrast, *position_std, *width_std;
};

// From an octave to the image.
struct Enlargement {
  int scale;
  int top, left;  // of the level, in px of the whole image
  float value;    // of a normalised one
};

// The pixels whose points are wanted. The second of each pair is just outside.
struct PixelRange {
  int top, bottom, left, right;
};

// A kept site gives a point, and one for each further row or column of the image that lies before
// the next site, if that is kept too.
struct PointKernels {
  std::ptrdiff_t (*count)(const SiteColumns& sites, int count, int scale);
  // Appends to the first `written` points, and returns their new number. It writes a vector more.
  std::ptrdiff_t (*write)(const SiteColumns& sites, int count, const Enlargement& enlargement,
                          const PixelRange& wanted, const Columns& points, std::ptrdiff_t written);
};

}  // namespace edgefold::ridges
