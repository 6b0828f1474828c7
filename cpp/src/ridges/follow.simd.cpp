#include "ridges/follow_kernels.hpp"
#include "ridges/sites.simd.hpp"
#include "simd/gathers.hpp"
#include "simd/packer.hpp"

namespace edgefold {
namespace {

EDGEFOLD_INLINE void add(Mask wanted, Ints crest, Ints from, Starts& starts) {
  const Packer pack(wanted);
  pack(starts.crest + starts.count, crest), pack(starts.from + starts.count, from);
  starts.count += pack.count();
}

void make_nodes(Links choices, const std::int32_t* keys, int first, int count, std::int32_t* nodes,
                Starts& shared_ends, Starts& shared_turns) {
  Starts ends = shared_ends, turns = shared_turns;
  for (int i = first; i < first + count; i += kLanes) {
    const Mask real = first_lanes(first + count - i);
    const Ints own = to_ints(lane_numbers()) + i;
    const auto mutual = [&](const std::int32_t* chosen) EDGEFOLD_IN_PLACE {
      const Ints other = select(real, load(chosen + i), own);
      const Indices at(other);
      const auto agrees =
          (gather(choices.next, at.of) == own) | (gather(choices.previous, at.of) == own);
      return select(to_mask(agrees), other, own);
    };
    const Ints a = mutual(choices.next), other = mutual(choices.previous),
               b = select(to_mask(a == other), own, other);
    store(nodes + i, (load(keys + i) & ~node::kIndex) | (a ^ b));
    add(to_mask(a == own) ^ to_mask(b == own), own, own, ends);
    add(to_mask((a > own) & (b > own)), own, b, turns);
  }
  shared_ends = ends, shared_turns = turns;
}

void drop_short(const std::int32_t* nodes, Starts& starts) {
  constexpr int kAbreast = 4;  // vectors, to hide the loads' latency
  Starts kept{starts.crest, starts.from};
  for (int i = 0, count = starts.count; i < count; i += kAbreast * kLanes) {
    Ints crest[kAbreast], from[kAbreast], at[kAbreast], last[kAbreast];
    Mask goes_on[kAbreast];
    for (int v = 0; v < kAbreast; ++v) {
      const int first = i + v * kLanes < count ? i + v * kLanes : count;
      goes_on[v] = first_lanes(count - first);
      at[v] = crest[v] = select(goes_on[v], load(starts.crest + first), Ints(0));
      last[v] = from[v] = load(starts.from + first);
    }
    for (int step = 1; step < kFewestCrests; ++step) {
      for (int v = 0; v < kAbreast; ++v) {
        const Ints next = (gather(nodes, at[v]) & node::kIndex) ^ last[v];
        goes_on[v] = goes_on[v] & to_mask(next != at[v]);
        last[v] = at[v], at[v] = select(goes_on[v], next, at[v]);
      }
    }
    for (int v = 0; v < kAbreast && i + v * kLanes < count; ++v)
      add(goes_on[v], crest[v], from[v], kept);
  }
  starts = kept;
}

// The ends are sites, and so are the crests on even scan lines of the whole octave, which any tile
// would choose. Beside a steep crest a level one may be the same place.
int choose_sites(const std::int32_t* chains, int count, const std::int32_t* keys,
                 const std::int32_t* origins, std::int32_t parity, const SiteColumns& shared) {
  const SiteColumns sites = shared;
  static_assert(kMaxLanes == 1 << 4);
  // Every crest first, so that each can see its neighbours.
  for (int i = 0; i < count; i += kLanes) {
    const Ints crest = select(first_lanes(count - i), load(chains + i) & path::kIndex, Ints(0));
    const Ints key = gather(keys, crest);
    constexpr int kOrigin = key::kOffset << site::kRow | key::kOffset;
    static_assert(site::kRow == key::kRow);
    store(sites.pixel + i, gather(origins, crest >> 4) - kOrigin +
                               (key & (node::kIndex & ~site::kColumnMask)) +
                               ((key & site::kColumnMask) >> key::kColumn));
    store(sites.flags + i, (key & (site::kFirst - 1)) |
                               (load(chains + i - 1) >> 31 & site::kFirst) |
                               (load(chains + i) >> 31 & site::kLast));
  }
  int chosen = 0;
  const auto is_even_row = [&](Ints flags, Ints pixel) EDGEFOLD_IN_PLACE {
    return has(flags, site::kSteep) & lacks(pixel ^ parity, 1 << site::kRow);
  };
  Ints flags_before = load(sites.flags - 1), pixel_before = load(sites.pixel - 1);
  for (int i = 0; i < count; i += kLanes) {
    const Ints flags = load(sites.flags + i), pixel = load(sites.pixel + i),
               flags_after = load(sites.flags + i + 1);
    const Ints around = flags_before | flags_after;
    const Mask is_repeat = is_even_row(flags_before, pixel_before) |
                           is_even_row(flags_after, load(sites.pixel + i + 1));
    const Mask is_even = is_even_row(flags, pixel) |
                         (lacks(flags, site::kSteep) & lacks(pixel ^ parity, 1) & ~is_repeat);
    // Packing may overwrite these.
    flags_before = load(sites.flags + i + kLanes - 1),
    pixel_before = load(sites.pixel + i + kLanes - 1);
    constexpr std::int32_t kEnd = site::kFirst | site::kLast;
    const Packer pack(first_lanes(count - i) &
                      (has(flags, kEnd) | (is_even & lacks(around, kEnd))));
    pack(sites.pixel + chosen, pixel), pack(sites.flags + chosen, flags);
    chosen += pack.count();
  }
  return chosen;
}

}  // namespace

template <>
const FollowKernels& kernel_table<FollowKernels, kIsa>() {
  static constexpr FollowKernels table{make_nodes, drop_short, choose_sites};
  return table;
}

}  // namespace edgefold
