// The kernels from peaks to points.
#include "edges/fit/clean_steps.simd.hpp"
#include "edges/fit/real_edges.simd.hpp"
#include "edges/fit/settle.simd.hpp"

namespace edgefold {
namespace {

int measure(const Block& block, const RealCells& cells, const Thresholds& thresholds,
            const Peaks& peaks, int count, Fits& fits, Hopefuls& hopefuls) {
  return (block.channels == 1 ? measure_in<1> : measure_in<3>)(block, cells, thresholds, peaks,
                                                               count, fits, hopefuls);
}

int polish(const Block& block, const CleanCells& cells, const Thresholds& thresholds,
           const Peaks& peaks, Hopefuls& hopefuls, int count, bool last, Fits& fits) {
  return (block.channels == 1 ? polish_in<1> : polish_in<3>)(block, cells, thresholds, peaks,
                                                             hopefuls, count, last, fits);
}

}  // namespace

template <>
const FitKernels& kernel_table<FitKernels, kIsa>() {
  static constexpr FitKernels table{measure, polish, settle};
  return table;
}

}  // namespace edgefold
