#include "tests/lanes.hpp"

#include "simd/dispatch.hpp"
#include "tests/check.hpp"

namespace edgefold {

TEST_ON_EACH_ISA(lanes_convert_bound_and_approximate) {
  CHECK_NEAR(kernels<LaneChecks>().arithmetic(), 0, 0);
}
TEST_ON_EACH_ISA(lanes_slide_sum_and_transpose) {
  CHECK_NEAR(kernels<LaneChecks>().shuffles(), 0, 0);
}
TEST_ON_EACH_ISA(lanes_gather) { CHECK_NEAR(kernels<LaneChecks>().gathers(), 0, 0); }
TEST_ON_EACH_ISA(lanes_pack_and_unpack) { CHECK_NEAR(kernels<LaneChecks>().packing(), 0, 0); }
TEST_ON_EACH_ISA(lanes_of_shorts) { CHECK_NEAR(kernels<LaneChecks>().shorts(), 0, 0); }
TEST_ON_EACH_ISA(lanes_pass_from_stage_to_stage) {
  CHECK_NEAR(kernels<LaneChecks>().staggering(), 0, 0);
}

}  // namespace edgefold
