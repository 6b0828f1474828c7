// The kernels that judge the gaps between contours. They read and write whole vectors.
#pragma once

#include <cstdint>

namespace edgefold {

inline constexpr int kFractionBits = 8, kPerPixel = 1 << kFractionBits;

// Places where contours may be left, or where they may be entered.
struct EndColumns {
  std::int32_t *x, *y;       // in fixed point
  float *ahead_x, *ahead_y;  // the unit tangent
  float* reach;              // px; the most that a gap from here may cost
  std::int32_t* place;       // in the contours' order
};

// An end, and a run of starts that it may lead to.
struct Prospect {
  std::int32_t end, first_start, starts_end;
};

struct GapColumns {
  float* cost;  // px
  std::int32_t *end, *start;
};

struct JoinKernels {
  // Adds the tangent of each direction to `ahead`, and makes a unit vector of that.
  void (*aim)(const float* directions, int count, float* ahead_x, float* ahead_y);

  // Lists the gaps that may be crossed, and returns how many.
  int (*judge)(const EndColumns& ends, const EndColumns& starts, const Prospect* prospects,
               int count, GapColumns gaps);
};

}  // namespace edgefold
