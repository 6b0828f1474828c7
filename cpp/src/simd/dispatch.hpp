// The choice of instruction set, made at run time.
//
// A family of kernels is a struct of function pointers. Its .simd.cpp source is compiled
// once for each instruction set and defines kernel_table<Family, kIsa>().
#pragma once

#include "base/compiler.hpp"

namespace edgefold {

enum class Isa { baseline, avx2, avx512 };

inline constexpr int kIsaCount = 3;
inline constexpr const char* kIsaNames[kIsaCount] = {"baseline", "avx2", "avx512"};

// The widest vector, in floats. Kernels read and write whole vectors, so buffers end in this much
// slack.
inline constexpr int kMaxLanes = 16;

Isa best_isa();
Isa active_isa();
void cap_isa(Isa cap);  // not while another thread is inside the library

template <class Family, Isa isa>
const Family& kernel_table();

template <class Family>
const Family& kernels() {
#if EDGEFOLD_X86
  if (active_isa() == Isa::avx512) return kernel_table<Family, Isa::avx512>();
  if (active_isa() == Isa::avx2) return kernel_table<Family, Isa::avx2>();
#endif
  return kernel_table<Family, Isa::baseline>();
}

}  // namespace edgefold
