#include "ridges/sites.hpp"

#include "simd/dispatch.hpp"

namespace edgefold::ridges {
namespace {

// An odd number of cache lines, so that the columns do not compete for the same sets.
Index pitch_for(Index count) { return ((divide_up(count, kMaxLanes) + 2) | 1) * kMaxLanes; }

}  // namespace

Sites::Sites(const Level& level, int crests, int groups, SiteMemory& memory)
    : level_(level),
      pitch_(pitch_for(crests + Index{2} * kMaxLanes * groups)),
      words_(memory.words.reserve(2 * pitch_)),
      figures_(memory.figures.reserve(9 * pitch_)) {
  std::fill_n(columns().flags - kMaxLanes, 2 * kMaxLanes, site::kPadding);
  std::fill_n(columns().pixel - kMaxLanes, 2 * kMaxLanes, 0);
}

SiteColumns Sites::columns(int first) const {
  std::int32_t* const words = words_ + kMaxLanes + first;
  const auto at = [&](int k) { return figures_ + k * pitch_ + kMaxLanes + first; };
  return {words, words + pitch_, at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8)};
}

void Sites::add_group(int count) {
  groups_.push_back({size_, count});
  const int room = static_cast<int>(round_up(count, kMaxLanes)) + kMaxLanes;
  const SiteColumns after = columns(size_ + count);
  std::fill_n(after.flags, room - count + kMaxLanes, site::kPadding);
  std::fill_n(after.pixel, room - count + kMaxLanes, 0);
  size_ += room;
}

Fits fits_in(Buffer<float>& memory, int count) {
  const Index pitch = pitch_for(count);
  memory.grow(12 * pitch, 0);
  const auto at = [&](int k) { return memory.data() + k * pitch + kMaxLanes; };
  return {at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9), at(10), at(11)};
}

}  // namespace edgefold::ridges
