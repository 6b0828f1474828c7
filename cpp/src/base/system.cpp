#include "base/system.hpp"

#include <initializer_list>

#include "base/buffer.hpp"
#include "base/compiler.hpp"

#if EDGEFOLD_X86 && defined(_MSC_VER)
#include <intrin.h>
#elif EDGEFOLD_X86
#include <cpuid.h>
#endif
#ifdef __linux__
#include <sys/mman.h>
#endif

namespace edgefold {

#if EDGEFOLD_X86
// __builtin_cpu_supports needs a runtime library that the compilers for Windows do not link.
namespace {

struct Cpuid {
  unsigned eax, ebx, ecx, edx;
};

Cpuid cpuid(int leaf) {
  Cpuid found;
#ifdef _MSC_VER
  int registers[4];
  __cpuidex(registers, leaf, 0);
  std::memcpy(&found, registers, sizeof(found));
#else
  __cpuid_count(leaf, 0, found.eax, found.ebx, found.ecx, found.edx);
#endif
  return found;
}

// XCR0, which has a bit for each kind of register that the system saves.
unsigned saved_registers() {
#if defined(__GNUC__) || defined(__clang__)
  unsigned low, high;
  asm volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
#else
  return static_cast<unsigned>(_xgetbv(0));
#endif
}

bool has_bits(unsigned value, std::initializer_list<int> bits) {
  return std::all_of(bits.begin(), bits.end(), [&](int bit) { return (value >> bit & 1) != 0; });
}

}  // namespace

bool can_run_avx2() {
  enum { kFma = 12, kPopcnt = 23, kXgetbv = 27, kAvx = 28, kAvx2 = 5, kXmm = 1, kYmm = 2 };
  return cpuid(0).eax >= 7 && has_bits(cpuid(1).ecx, {kFma, kPopcnt, kXgetbv, kAvx}) &&
         has_bits(cpuid(7).ebx, {kAvx2}) && has_bits(saved_registers(), {kXmm, kYmm});
}

bool can_run_avx512() {
  enum { kF = 16, kDq = 17, kCd = 28, kBw = 30, kVl = 31, kVnni = 11 };
  enum { kMasks = 5, kZmm = 6, kUpperZmm = 7 };
  return can_run_avx2() && has_bits(cpuid(7).ebx, {kF, kDq, kCd, kBw, kVl}) &&
         has_bits(cpuid(7).ecx, {kVnni}) && has_bits(saved_registers(), {kMasks, kZmm, kUpperZmm});
}
#else
bool can_run_avx2() { return false; }
bool can_run_avx512() { return false; }
#endif

void prefer_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::ptrdiff_t kHugePage = 2 << 20;
  const auto start = reinterpret_cast<std::ptrdiff_t>(block), first = round_up(start, kHugePage);
  madvise(reinterpret_cast<void*>(first), bytes - (first - start), MADV_HUGEPAGE);
#endif
}

}  // namespace edgefold
