// Kernels that find where a corner may be, and describe the gradients there.
#pragma once

#include <cstddef>
#include <cstdint>

namespace edgefold {

// Sums over the pixels of a disc. g is the gradient by Sobel's 3 x 3 filter, which reads 8 on a
// unit ramp, and p the place from the disc's centre. Both are complex numbers, and a complex sum is
// followed by its imaginary part. Missing gradients are left out.
struct GradientMoments {
  static constexpr int kReach = 5, kSquareRadius = 27;
  enum {
    kCount,
    kLevel,                    // the pixels themselves
    kEnergy,                   // |g|^2
    kOutward,                  // (g . p)^2
    kDoubled,                  // g^2
    kFourfold = kDoubled + 2,  // g^4 / |g|^2
    kPull = kFourfold + 2,     // g (g . p)
    // Weighted by (1 - |p|^2 / kSquareRadius)^2, which leaves out a small square's far sides.
    kInnerEnergy = kPull + 2,
    kMean,                // g
    kSaddle = kMean + 2,  // g p
    kSums = kSaddle + 2
  };
  float sums[kSums];
};

struct CornerCandidateKernels {
  using Size = std::ptrdiff_t;

  // s2^2 along a TensorRow; 0 where it is less than `least_ratio` of s1^2.
  void (*second_eigenvalues)(const float* tensors, Size stride, Size count, float least_ratio,
                             float* to);

  // Lists the columns from 1 to count - 2 at which the middle of three rows has a peak above
  // `least`, and returns how many. Of equal neighbours, the first is the peak.
  Size (*peaks)(const float* const* rows, Size count, float least, std::int32_t* columns);

  // Reads kReach + 1 rows each way, and as many columns to the left and a vector to the right.
  GradientMoments (*moments)(const float* centre, Size stride);
};

}  // namespace edgefold
