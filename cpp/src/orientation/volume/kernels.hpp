// Kernels of the field of a volume. They work on rows as those of image/tensor_kernels.hpp do.
#pragma once

#include "orientation/kernels.hpp"

namespace edgefold {

// A direction v is the matrix v v^T, as xx, yy, zz and sqrt(2) times xy, xz, yz.
inline constexpr int kDyadComponents = 6;

// clang-format off
struct GradientRow3 { enum { x, y, z, trust, channels }; };  // as a GradientRow
struct TensorRow3 { enum { xx, yy, zz, xy, xz, yz, support, channels }; };
struct EstimateRow3 { enum { dyad, variance = kDyadComponents, coherence, channels }; };
// The finest level's answer. The energy is yet to be divided by the support.
struct FibreRow { enum { x, y, z, coherence, energy, support, channels }; };
// clang-format on

// For the voxels themselves, among which a wider filter would mix the fibres of a felt. It is exact
// for waves of about 6 voxels.
inline constexpr GradientTaps kFineFilter{1, {0.656f, 0.172f}, {0, 0.5f}};
// For the coarser octaves, which see such waves at 3 samples: Farid and Simoncelli's five taps.
inline constexpr GradientTaps kCoarseFilter{
    2, {0.426375f, 0.249153f, 0.037659f}, {0, 0.276691f, 0.109604f}};

// The least coherence where there is any gradient, at any scale.
inline constexpr float kFaintestCoherence = 1e-12f;

struct FieldRow3 {
  float *vector, *coherence, *energy;  // x, y and z are interleaved
};

struct VolumeKernels {
  using Size = std::ptrdiff_t;

  // A GradientRow3 from the square of rows around it, slice by slice, by the filter of that radius.
  // The rows need no margins.
  void (*gradients)(int radius, const float* const* voxels, Size count, Size stride, float* to);
  // The TensorRow3 of each column of `taps` rows of gradients.
  void (*gram)(const float* const* rows, Size row_stride, const float* weights, int taps,
               Size count, Size stride, float* tensors);

  // As those of OrientationKernels.
  void (*innovate)(const float* tensors, Octaves octaves, Size count, Size stride,
                   float* innovations);
  void (*update)(const float* innovations, const float* pooled, Size count, Size stride,
                 float* estimates);
  // Raises `coherence` to that of the most line-like octave, less what chance gives.
  void (*line_likeness)(const float* tensors, Octaves octaves, Size count, Size stride,
                        float* coherence);

  // A FibreRow from an EstimateRow3 and the TensorRow3 of the same level.
  void (*fibres)(const float* estimates, const float* tensors, Size count, Size stride, float* to);
  // The FibreRow that is `onward` of the way from one to another.
  void (*mix)(const float* from, const float* towards, float onward, Size count, Size stride,
              float* to);
  // Mixes along a FibreRow likewise. The rest is as for OrientationKernels::describe.
  void (*describe)(const float* fibres, Size stride, BlockPlaces places, const float* voxels,
                   float unit, Size count, FieldRow3 to);
};

}  // namespace edgefold
