// The sites at which lines are measured, as the kernels see them.
//
// A line has one in every second row that it crosses, or column if it is nearer level. Lengths are
// in px of its octave. Each column can be read a vector before its first site, and written up to a
// whole vector and read one more after its last.
#pragma once

#include <cstddef>
#include <cstdint>

#include "edges/chains/chain_kernels.hpp"

namespace edgefold::ridges {

// The low bits of a site's flags are those of its crest's key; see crest_kernels.hpp.
namespace site {
inline constexpr std::int32_t kDark = key::kTurn / 2, kSteep = 1 << key::kSteep;
inline constexpr std::int32_t kFirst = 2 * kSteep, kLast = 2 * kFirst;  // of its line
inline constexpr std::int32_t kKept = 2 * kLast;
inline constexpr std::int32_t kPadding = kFirst | kLast;

inline constexpr int kRow = 16, kColumnMask = (1 << kRow) - 1;  // of a pixel
}  // namespace site

// Line after line.
struct SiteColumns {
  std::int32_t* pixel;  // its crest's row and column in the level
  std::int32_t* flags;
  float *x, *y;  // from that pixel, which is equally precise in any tile
  float *angle, *width, *blur, *position_std, *width_std;
  float* contrast;       // positive, in normalised stored values
  float* square_extent;  // see tuning.hpp
};

// What the sites' profiles say, each alone. Lengths run along the scan line.
struct Fits {
  float *along_x, *along_y;  // the unit tangent
  float *curvature, *arms;   // of the path through both neighbours; the product of their distances
  float* centre;             // from the crest
  // Noise can make either negative. The second includes the pixels' own blur.
  float *square_width, *blur_variance;
  // Values, turned so that the bar is bright: its higher side, the other, and its middle.
  float *side, *other_side, *top;
  float *centre_variance, *width_variance;
};

}  // namespace edgefold::ridges
