// From the caller's options and the image's statistics to what the kernels compare with.
#pragma once

#include <optional>

#include "edges/candidates/peaks.hpp"
#include "image/statistics.hpp"

namespace edgefold {

class OwnSteps;

struct DetectOptions {
  std::optional<double> min_contrast;  // in the image's units; replaces the automatic floors
  int scale = 1;                       // 1, 2 or 4
  Transfer transfer = {};
  int threads = 0;
  const OwnSteps* own_steps = nullptr;  // the caller's manifold, if any
};

// For the octave reduced by `scale`, and as yet for no block of it.
Surroundings surroundings_of(const Statistics& statistics, const DetectOptions& options, int scale);

// For the octave reduced by `scale`, which is the options' own or the coarser one for soft edges.
Thresholds choose_thresholds(const Statistics& statistics, const DetectOptions& options, int scale);

}  // namespace edgefold
