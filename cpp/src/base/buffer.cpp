#include "base/buffer.hpp"

#include <atomic>
#include <cstdint>
#include <new>

#include "base/system.hpp"

namespace edgefold {
namespace {

constexpr std::size_t kLine = 64;
constexpr std::align_val_t kAlignment{kLine};

// malloc gives blocks of a frame's size back to the system, and faulting their pages in again costs
// a seventh of detect's time. So the last few are kept, without a lock that a fork could strand.
constexpr std::size_t kLeastKept = 256 << 10, kMostKept = 8 << 20;
constexpr int kSlots = 4;
#ifdef __SANITIZE_ADDRESS__
constexpr bool kKeeping = false;  // spare room would hide an overrun
#else
constexpr bool kKeeping = true;
#endif
std::atomic<std::byte*> spares[kSlots];
std::atomic<unsigned> next_slot;

// A block's first line holds its size.
std::size_t size_of(const std::byte* block) { return *reinterpret_cast<const std::size_t*>(block); }

void keep_in(std::atomic<std::byte*>& slot, std::byte* block) {
  ::operator delete(slot.exchange(block), kAlignment);
}

}  // namespace

void* allocate_lines(std::size_t bytes) {
  if (kKeeping && bytes >= kLeastKept && bytes <= kMostKept) {
    for (auto& slot : spares) {
      std::byte* const block = slot.exchange(nullptr);
      if (block && size_of(block) >= bytes && size_of(block) <= bytes + bytes / 2)
        return block + kLine;
      keep_in(slot, block);
    }
    bytes += bytes / 16;  // so that it fits the next frame too
  }
  if (bytes > SIZE_MAX - kLine) throw std::bad_alloc();
  void* const block = ::operator new(bytes + kLine, kAlignment);
  if (bytes > kMostKept) prefer_huge_pages(block, bytes);
  new (block) std::size_t(bytes);
  return static_cast<std::byte*>(block) + kLine;
}

void free_lines(void* data) {
  std::byte* const block = static_cast<std::byte*>(data) - kLine;
  if (!kKeeping || size_of(block) < kLeastKept || size_of(block) > kMostKept)
    return ::operator delete(block, kAlignment);
  for (auto& slot : spares) {
    if (std::byte* empty = nullptr; slot.compare_exchange_strong(empty, block)) return;
  }
  keep_in(spares[next_slot++ % kSlots], block);
}

}  // namespace edgefold
