// Kernels of the orientation field. They work on rows as those of image/tensor_kernels.hpp do.
#pragma once

#include <cstddef>
#include <cstdint>

#include "image/tensor_kernels.hpp"

namespace edgefold {

// clang-format off
// A doubled angle as a vector, and its variance (adaptive) or its weight (multiscale).
struct EstimateRow { enum { cosine, sine, quality, channels }; };
// A level's measurement beside its parent's estimate. `excess` is the squared difference of the
// two, in units of the measurement's variance, beyond what noise explains.
template <int kComponents>
struct InnovationRow {
  enum { precision, excess, own, prior = own + kComponents, prior_variance = prior + kComponents,
         channels };
};
// clang-format on

// The tensors of one level, which follow each other in a row from the finest gradients on.
struct Octaves {
  int count;
  float samples;         // the independent gradients of the finest in a whole window
  float most_precision;  // of the finest
  float noise = 0;  // what it adds to each eigenvalue of the finest, if that is to be relied on
};

// Two rows of a plane at half the field's resolution: the nearer to the field's row, and the other.
struct ParentRows {
  const float *near, *far;
};

// For each of a row's blocks, and kMaxLanes more: the sample before it, and how far on it lies.
struct BlockPlaces {
  const std::int32_t* sample;
  const float* onward;
};

struct FieldRow {
  float *angle, *coherence, *energy;
  std::uint8_t* support;  // the share of the window that held data, in 255ths
};

// The least 1 - coherence^2 that a p-value believes: a float's resolution.
constexpr float kFinestIncoherence = 1e-7f;

// The side of the default block, which has a kernel of its own.
constexpr int kUsualBlock = 9;

struct OrientationKernels {
  using Size = std::ptrdiff_t;

  // The paper's rule, weighted by dominance or by energy. `estimates` holds the parent's on entry.
  void (*fuse)(const float* tensors, bool by_energy, Size count, Size stride, float* estimates);

  // Measures a level from its tensors. The prior channels are given on entry.
  void (*innovate)(const float* tensors, Octaves octaves, Size count, Size stride,
                   float* innovations);
  // The Kalman update. `pooled` holds the local means of precision and excess.
  void (*update)(const float* innovations, const float* pooled, Size count, Size stride,
                 float* estimates);

  // Bilinear interpolation of one channel, `down` of the way from one row to the next.
  void (*interpolate)(const float* above, const float* below, float down, BlockPlaces places,
                      Size count, float* to);

  // The closed-form SVD. The angle is that of `doubled`, a tensor or an estimate; `unit` is the
  // image's value of a normalised 1. A NaN in `pixels`, which may be null, counts as a window
  // without data. Writes exactly `count` elements.
  void (*describe)(const float* tensors, const float* doubled, const float* pixels, float unit,
                   Size count, Size stride, FieldRow to);
  // enlarge and describe in one pass. `starts_odd` is of the row's first column in the whole image.
  void (*describe_enlarged)(ParentRows tensors, ParentRows doubled, bool starts_odd,
                            const float* pixels, float unit, Size count, Size stride, FieldRow to);
  // gram, sum_along and describe in one pass over kUsualBlock rows of gradients, with no tensor in
  // memory. `support` is already pooled.
  void (*describe_blocks)(const float* const* rows, Size row_stride, const float* support,
                          const float* pixels, float unit, Size count, FieldRow to);

  // These touch exactly `count` elements. A window holds samples * support^power gradients.
  void (*dominance)(const float* coherence, Size count, float* to);
  void (*p_value)(const float* coherence, const std::uint8_t* support, float samples, float power,
                  Size count, float* to);
};

}  // namespace edgefold
