#include "filtering/cell_filters.simd.hpp"
#include "filtering/cosines.simd.hpp"

namespace edgefold {

template <>
const DenoiseKernels& kernel_table<DenoiseKernels, kIsa>() {
  static constexpr DenoiseKernels table{shrink_cosines, apply_filters};
  return table;
}

}  // namespace edgefold
