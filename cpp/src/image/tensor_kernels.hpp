// Kernels of gradients and their structure tensor. Each works on one row, in whole vectors, and
// treats every element alike, so that a result never depends on where a tile starts.
//
// A row has channels, a stride apart. The channels of each kind of row are listed here.
#pragma once

#include <cstddef>

namespace edgefold {

// clang-format off
// A gradient times the trust in it, and that trust: 1, less beside missing pixels, 0 on them.
struct GradientRow { enum { x, y, trust, channels }; };
// A Gram matrix, as the weighted means of gy^2 - gx^2, 2 gx gy, gx^2 + gy^2 and trust^2.
struct TensorRow { enum { cosine, sine, energy, support, channels }; };
// clang-format on

enum class GradientFilter { scharr, sobel, farid };

// A separable pair, from the centre outwards. The derivative reads 1 on a unit ramp.
struct GradientTaps {
  static constexpr int kMostRadius = 3;
  int radius;
  float smooth[kMostRadius + 1], derive[kMostRadius + 1];
};

inline constexpr GradientTaps kScharr{1, {10.0f / 16, 3.0f / 16}, {0, 0.5f}};
inline constexpr GradientTaps kSobel{2, {6.0f / 16, 4.0f / 16, 1.0f / 16}, {0, 2.0f / 8, 1.0f / 8}};
// Farid and Simoncelli's.
inline constexpr GradientTaps kFarid{
    3, {0.361117f, 0.245410f, 0.069321f, 0.004711f}, {0, 0.193104f, 0.125384f, 0.018709f}};

// Scharr's filter stands in for that beside missing pixels. At this weight it adds as much noise as
// the 7-tap filter does.
inline constexpr float kFallbackTrust = 0.4f;

constexpr const GradientTaps& taps_of(GradientFilter filter) {
  return filter == GradientFilter::scharr  ? kScharr
         : filter == GradientFilter::sobel ? kSobel
                                           : kFarid;
}
constexpr int radius_of(GradientFilter filter) { return taps_of(filter).radius; }

struct TensorKernels {
  using Size = std::ptrdiff_t;

  // A GradientRow from 2 * radius + 1 rows.
  void (*gradients)(GradientFilter filter, const float* const* rows, Size count, Size stride,
                    float* to);

  // The tensor of each column of `taps` rows of gradients: first all but its support, then that.
  void (*gram)(const float* const* rows, Size row_stride, const float* weights, int taps,
               Size count, Size stride, float* tensors);
  // `gram` and the sums along in one pass, under 4 taps of step 2 as in PoolingKernels::pool.
  void (*halved_gram)(const float* const* rows, Size row_stride, const float* weights, Size count,
                      Size stride, float* tensors);
  void (*pool_trust)(const float* const* rows, Size row_stride, const float* weights, int taps,
                     Size count, float* to);
};

}  // namespace edgefold
