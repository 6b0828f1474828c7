// The two rival accounts of a patch, a junction and a smooth arc, as least-squares problems.
#pragma once

#include <cstddef>

namespace edgefold {

// The present pixels of a disc. Its rim is soft, so that it is symmetric about any centre, and what
// a model leaves out of a chessboard pulls equally both ways.
struct Disc {
  static constexpr float kMostRadius = 12, kRim = 2.5f;  // the rim ends 1 px beyond the radius
  static constexpr int kRoom = 592;                      // for that many pixels and two vectors

  // Places are from the candidate. The arrays run on to a whole vector, with weights of 0.
  alignas(64) float x[kRoom], y[kRoom], value[kRoom], root_weight[kRoom];
  int size;
  float radius;
  float count, variance;  // the sum of the weights; of the values, whose mean has been subtracted
};

// Two straight lines through (x, y), with a level of its own in each of the four sectors, under a
// Gaussian blur. That covers L, T and X junctions at any angle. With U and V the two lines' steps
// from -1 to 1, it is the blur of base + step_u U + step_v V + cross U V.
struct Junction {
  enum { kX, kY, kNormalU, kNormalV, kBlur, kBase, kStepU, kStepV, kCross, kCount };
};

// One blurred step along a circle or a line, where offset + normal . p + curvature |p|^2 / 2 = 0.
struct Arc {
  enum { kOffset, kNormal, kCurvature, kBlur, kBase, kStep, kCount };
};

struct CornerModelKernels {
  using Size = std::ptrdiff_t;

  // The pixels of a plane, placed so that the candidate's is at `origin`.
  struct Pixels {
    const float* origin;
    Size stride;
    int top, bottom, left, right;  // the first and last that exist; NaN follows each row
  };
  void (*cut)(const Pixels& pixels, float x, float y, float radius, Disc& disc);

  // These write the weighted Gram matrix of the model's derivatives and then its error, as the rows
  // of a lower triangle, and may run on by a vector. A model is linear from its kBase on, and
  // `junction_levels` leaves out the parameters before that.
  using Linearise = void (*)(const float* parameters, const Disc& disc, float* gram);
  Linearise junction, junction_levels, arc, arc_levels;
};

}  // namespace edgefold
