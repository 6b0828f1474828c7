#include "simd/dispatch.hpp"

#include <algorithm>

#include "base/system.hpp"

namespace edgefold {

Isa best_isa() {
  return can_run_avx512() ? Isa::avx512 : can_run_avx2() ? Isa::avx2 : Isa::baseline;
}

namespace {
Isa active = best_isa();
}

Isa active_isa() { return active; }

void cap_isa(Isa cap) { active = std::min(cap, best_isa()); }

}  // namespace edgefold
