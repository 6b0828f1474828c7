// The two steps of `denoise`. Their weights come from python/training/filters.py. Planes are split
// by columns, so a lane is a pair of columns, and `noise` has a sample for each block of 2 x 2 px.
#pragma once

#include "filtering/plane_kernels.hpp"

namespace edgefold {

// Rows and columns count from the pointers, and may be negative.
struct DenoisePlanes {
  Split<const float> noisy;
  Split<float> estimate;
  const float* noise;  // what its sigma is multiplied by
  std::ptrdiff_t noise_stride;
};

inline constexpr int kPatchSide = 8;

// A coefficient's size is its absolute value over the sigma of its noise. Its evidence is a
// weighted sum of its own size, of those of the four next to it in frequency, and of all the
// patch's but the mean's. It loses the share 1 / (1 + evidence^4).
struct Shrinkage {
  struct Weights {
    float own, beside, whole, bias;
  } weights[kPatchSide * kPatchSide];
  float inverse_sigmas[kPatchSide * kPatchSide];
};

// A block's cell comes from the Gram matrix of the estimate's gradients around it: the angle of its
// first singular vector, the coherence of the two, and their strength in octaves over the noise.
inline constexpr int kCellAngles = 16, kCellCoherences = 4, kCellStrengths = 10;
inline constexpr int kFilterCells = kCellAngles * kCellCoherences * kCellStrengths;
inline constexpr float kCoherenceBounds[kCellCoherences - 1] = {0.4f, 0.7f, 0.9f};

// A filter weighs opposite pairs of pixels within these squared distances, row by row from the
// centre on, first of the estimate and then of the noisy plane. Then come the two centres, the
// noisy one first. It gives a correction to the estimate, of at most so many sigmas.
inline constexpr int kEstimateReach = 17, kNoisyReach = 5, kFilterRadius = 4, kFilterTaps = 40;
inline constexpr float kLargestCorrection = 3;
// Filters that differ from cell to cell would lose light, so the corrections in each square of this
// side are made to sum to zero.
inline constexpr int kBalancedSide = 8;

struct DenoiseKernels {
  // Shrinks the cosine transforms of the patches that start at every second column and every
  // `step`th row, 2 or 4, and averages them. It writes the estimate in `height` rows, a multiple of
  // `step`, and from the fourth pair of columns up to `pairs`. It reads 8 - step rows either side.
  // `scratch` is aligned, and has room for 6 * kMaxLanes * height floats.
  void (*shrink_cosines)(const DenoisePlanes& planes, const Shrinkage& shrinkage, int step,
                         std::ptrdiff_t height, std::ptrdiff_t pairs, float* scratch);

  // Writes the corrected estimate as whole rows, `stride` apart, for whole squares of
  // kBalancedSide. `sigma` is that of the noise. `scratch` has room for 11 * (pairs + 2 *
  // kMaxLanes) floats.
  void (*apply_filters)(const DenoisePlanes& planes, const float* filters, float sigma,
                        std::ptrdiff_t height, std::ptrdiff_t pairs, float* scratch, float* to,
                        std::ptrdiff_t stride);
};

}  // namespace edgefold
