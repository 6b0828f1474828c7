#include "simd/dispatch.hpp"

#include <algorithm>

namespace edgefold {

Isa best_isa() {
#if EDGEFOLD_X86
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::baseline;
  const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
                    __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                    __builtin_cpu_supports("avx512vl");
  return wide ? Isa::avx512 : Isa::avx2;
#else
  return Isa::baseline;
#endif
}

namespace {
Isa active = best_isa();
}

Isa active_isa() { return active; }

void cap_isa(Isa cap) { active = std::min(cap, best_isa()); }

}  // namespace edgefold
