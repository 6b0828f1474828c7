// Moves the chosen candidates side by side, and back. Sets of columns are bits.
#pragma once

#include "edges/edge_kernels.hpp"
#include "simd/packer.hpp"

namespace edgefold {
namespace {

using namespace candidate;

constexpr std::uint64_t bit(Column column) { return 1ull << column; }
constexpr std::uint64_t span(Column first, Column last) { return 2 * bit(last) - bit(first); }

template <std::uint64_t kSet, class Visit>
EDGEFOLD_INLINE void for_each_column(Visit visit) {
  EDGEFOLD_UNROLL(64)
  for (int column = 0; column < kColumns; ++column) {
    if (kSet >> column & 1) visit(column);
  }
}

// The last vector is filled with copies of the last candidate, so that every lane is harmless.
template <std::uint64_t kSet>
EDGEFOLD_INLINE void pad(Columns candidates, int count) {
  if (count % kLanes == 0) return;
  const Columns end = candidates.from(count);
  for_each_column<kSet>([&](int column) { store(end[column], Floats(end[column][-1])); });
}

EDGEFOLD_INLINE Packer chosen(Columns candidates, int i, int count) {
  return Packer(first_lanes(count - i) & (load(candidates[kChosen] + i) > 0.0f));
}

template <std::uint64_t kSet>
int take_chosen(Columns from, int count, Columns to) {
  int taken = 0;
  for (int i = 0; i < count; i += kLanes) {
    const Packer pack = chosen(from, i, count);
    if (pack.count() == 0) continue;
    const Columns at = from.from(i), end = to.from(taken);
    for_each_column<kSet>([&](int column) { pack(end[column], load(at[column])); });
    taken += pack.count();
  }
  pad<kSet>(to, taken);
  return taken;
}

template <std::uint64_t kSet>
void return_chosen(Columns from, Columns to, int count) {
  for (int i = 0; i < count; i += kLanes) {
    const Packer pack = chosen(to, i, count);
    if (pack.count() == 0) continue;
    const Columns at = to.from(i);
    for_each_column<kSet>(
        [&](int column) { store(at[column], pack.unpack(from[column], load(at[column]))); });
    from = from.from(pack.count());
  }
}

}  // namespace
}  // namespace edgefold
