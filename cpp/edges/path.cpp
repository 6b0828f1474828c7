#include "edges/path.hpp"

#include "kernels/isa.hpp"

namespace edgefold {
namespace {

void pad(std::int32_t* entries, int count, std::int32_t nothing) {
  std::fill_n(entries - path::kPadding, path::kPadding, nothing);
  std::fill_n(entries + count, path::kPadding, nothing);
}

void bridge(const std::int32_t* chains, int from, std::int32_t* kept) {
  int end = from + 1;
  for (; !kept[end]; ++end) {
    if (chains[end] < 0 || end - from > tuning::kLongestBridge) return;
  }
  std::fill(kept + from, kept + end, 1);
}

}  // namespace

std::int32_t* Walked::select(int count) {
  const int room = count + 2 * kMaxLanes;
  std::int32_t *const kept = scratch_.grow(2 * room, 0), *const gaps = kept + room;
  pad(entries(), count, path::kLast);
  const int gap_count = kernels<ChainKernels>().find_seeds(entries(), count, kept, gaps);
  for (int k = 0; k < gap_count; ++k) bridge(entries(), gaps[k], kept);
  return kept;
}

Meetings& Path::room_for_meetings() {
  const int room = size_ + kMaxLanes;
  std::int32_t* const first = meeting_memory_.grow(3 * room, 0);
  return meetings_ = {first, first + room, first + 2 * room};
}

void Path::yield_to_soft(const std::uint8_t* silent) {
  const Meetings met = meetings_;
  int silenced = 0;
  for (int i = 0; i < met.count; ++i) {
    const int yields = !silent[met.owner[i]];
    entries()[met.place[i]] |= yields * path::kSilent;
    silenced += yields;
  }
  spoken_ -= silenced;
}

void Path::append(const std::int32_t* chains, const std::int32_t* kept, int count) {
  memory_.grow(size_ + count + 2 * path::kPadding, size_ ? size_ + path::kPadding : 0);
  const int added = kernels<ChainKernels>().copy_kept(chains, kept, count, entries() + size_);
  size_ += added, spoken_ += added;
  pad(entries(), size_, path::kLast | path::kSilent);
}

}  // namespace edgefold
