#include "edges/chains/path.hpp"

#include "simd/dispatch.hpp"

namespace edgefold {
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
  for (std::int32_t* padding : {memory_.data(), entries() + size_})
    std::fill_n(padding, path::kPadding, path::kLast | path::kSilent);
}

}  // namespace edgefold
