// The kernel of `smooth_along`.
#pragma once

#include <cstddef>

#include "simd/dispatch.hpp"

namespace edgefold {

// Pixels are steered by the square, so that their neighbours can be loaded four at a time.
inline constexpr int kSteeredSide = 4;

// For each of a row of squares, the points step * t + bend * t^2 px from a pixel are on its path.
struct Paths {
  const float *step_x, *step_y, *bend_x, *bend_y;
};

// A row of the field, and the angles of the squares around each of its own.
struct SteeringField {
  const float *angle, *coherence, *left, *right, *above, *below;
};

// The Paths of a row of squares, as planes. Those across are straight.
struct SteeringRow {
  enum { along_x, along_y, bend_x, bend_y, across_x, across_y, channels };
};

// In the field's window, noise seldom has the first coherence, and ridges under heavy noise have
// the second.
inline constexpr float kIsotropic = 0.25f, kOriented = 0.5f;
// Interpolation blurs oblique paths a little. This share of the pass across does as much for
// others.
inline constexpr float kLeastAcross = 0.4f;

// Floats from one plane of a row to the next. As a constant, it spares the kernel most of its sums
// of addresses.
inline constexpr std::ptrdiff_t kSteeredStride = 45 * kMaxLanes;

// These read and write up to a whole vector past the count.
struct SteerKernels {
  using Size = std::ptrdiff_t;

  // A SteeringRow. Where nothing is oriented, the step along is `round_share`. Curvatures are cut
  // to `most_curvature`, in radians a pixel.
  void (*steer)(const SteeringField& field, float round_share, float most_curvature, Size count,
                Size stride, float* to);

  // For a row of `count` squares in each of 1 or 3 planes: a pixel becomes `gain` times the sum of
  // itself, twice, and of the two points at +-t on its path, which are interpolated. A point that
  // touches NaN counts as the pixel itself. A gain of 1 is the fastest. Unless `soon` is 0, the
  // squares that many rows down are fetched into the cache.
  void (*smooth)(const float* from, const Paths& paths, float t, float gain, Size count, int planes,
                 Size soon, float* to);
};

}  // namespace edgefold
