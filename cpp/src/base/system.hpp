// What the processor and the operating system offer, asked in each one's own way.
#pragma once

#include <cstddef>

namespace edgefold {

// Each needs the processor's instructions and the system's saving of their registers.
bool can_run_avx2();    // with FMA and POPCNT
bool can_run_avx512();  // F, CD, DQ, BW, VL and VNNI, and all that AVX2 needs

// Only a hint, as NumPy gives for its arrays: it saves page faults and TLB misses. `bytes` must be
// more than 2 MB.
void prefer_huge_pages(void* block, std::size_t bytes);

}  // namespace edgefold
