// The step manifold in the form that the kernels read.
#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "edges/edge_kernels.hpp"

namespace edgefold {

class StepManifold {
 public:
  // Row-major arrays: filters (cells, 5, 8, 8), charts (cells, 7, 32), constants (cells, 7),
  // lookup (bins...) and the bounds (4, 2) of its axes. See StepCell and StepTable.
  StepManifold(int cells, const float* filters, const float* charts, const float* constants,
               const std::uint8_t* lookup, const int* bins, const float* bounds);

  const StepTable& table() const { return table_; }

 private:
  Buffer<StepCell> cells_;
  std::vector<std::uint8_t> lookup_;
  StepTable table_;
};

}  // namespace edgefold
