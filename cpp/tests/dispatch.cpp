#include "simd/dispatch.hpp"

#include "image/pixel_kernels.hpp"
#include "tests/check.hpp"

namespace edgefold {

TEST_ON_EACH_ISA(each_instruction_set_has_kernels_of_its_own) {
  const bool is_baseline = &kernels<PixelKernels>() == &kernel_table<PixelKernels, Isa::baseline>();
  CHECK(is_baseline == (active_isa() == Isa::baseline));
}

}  // namespace edgefold
