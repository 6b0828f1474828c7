// Runs of strong points along chains.
#pragma once

#include "edges/chains/links.simd.hpp"
#include "edges/tuning.hpp"

namespace edgefold {
namespace {

using Bytes = xsimd::batch<std::uint8_t>;

// So many points make a run, however faint, if all are strong.
constexpr int kSureRun = tuning::kRunStrength;

// `onward` is a point's strength if its chain goes on, and `reached` if it has come from before.
EDGEFOLD_INLINE Bytes is_seed(const std::uint8_t* strength, const std::uint8_t* onward,
                              const std::uint8_t* reached) {
  const auto at = [](const std::uint8_t* from) { return Bytes::load_unaligned(from); };
  const auto extend = [](Bytes beyond, Bytes own) {
    return select(own == Bytes(0), own, sadd(beyond, own));
  };
  Bytes ahead = 0, behind = 0;
  EDGEFOLD_UNROLL(8)
  for (int k = kSureRun - 1; k > 0; --k)
    ahead = extend(ahead, at(reached + k)), behind = extend(behind, at(onward - k));
  const Bytes three = max(min(at(reached + 1), max(at(reached + 2), at(onward - 1))),
                          min(at(onward - 1), at(onward - 2)));
  const Bytes excess =
      ssub(sadd(sadd(ahead, behind), at(strength)), Bytes(tuning::kRunStrength * key::kStrong - 1));
  return min(min(excess, three), min(at(strength), Bytes(1)));
}

int find_seeds(const std::int32_t* chains, int count, std::int32_t* seed, std::int32_t* gaps) {
  constexpr int kStretch = 1024, kRim = 16, kSize = kStretch + 2 * kRim + Bytes::size;
  for (int first = 0; first < count; first += kStretch) {
    const int end = count - first < kStretch ? count - first : kStretch;
    std::uint8_t strength[kSize], onward[kSize], reached[kSize], found[kSize];
    for (int i = -kRim; i < end + kRim; i += kLanes) {
      const Ints own = load(chains + first + i), value = own >> key::kStrength & 63;
      store_bytes(strength + kRim + i, value);
      store_bytes(onward + kRim + i, value & ~(own >> 31));
      store_bytes(reached + kRim + i, value & ~(load(chains + first + i - 1) >> 31));
    }
    for (int i = 0; i < end; i += Bytes::size)
      is_seed(strength + kRim + i, onward + kRim + i, reached + kRim + i)
          .store_unaligned(found + i);
    for (int i = 0; i < end; i += kLanes) store(seed + first + i, widen(found + i));
  }
  store(seed + count, Ints(0));
  int listed = 0;
  for (int i = 0; i < count; i += kLanes) {
    const Packer pack(first_lanes(count - i) &
                      to_mask((load(seed + i) > load(seed + i + 1)) & (load(chains + i) >= 0)));
    pack.count_from(gaps + listed, i);
    listed += pack.count();
  }
  return listed;
}

int copy_kept(const std::int32_t* chains, const std::int32_t* kept, int count, std::int32_t* path) {
  int size = 0;
  for (int i = 0; i < count; i += kLanes) {
    const Packer pack(first_lanes(count - i) & to_mask(load(kept + i) > 0));
    pack(path + size, (load(chains + i) & (node::kIndex | path::kLast)) |
                          ((load(kept + i + 1) - 1) & path::kLast));
    size += pack.count();
  }
  return size;
}

}  // namespace
}  // namespace edgefold
