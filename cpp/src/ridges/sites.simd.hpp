// What the kernels on sites share. They have a site in each lane.
#pragma once

#include "ridges/records.hpp"
#include "simd/lanes.hpp"

namespace edgefold {
namespace {

using namespace ridges;

EDGEFOLD_INLINE Mask has(Ints flags, std::int32_t flag) { return to_mask((flags & flag) != 0); }
EDGEFOLD_INLINE Mask lacks(Ints flags, std::int32_t flag) { return to_mask((flags & flag) == 0); }

EDGEFOLD_INLINE Ints kept_if(Mask kept, Ints flags) {
  return select(kept, flags | site::kKept, flags & ~site::kKept);
}

// Whether the site so many places back, or on, is on the same line.
template <int kReach>
struct SameLine {
  Mask back[kReach + 1], on[kReach + 1];

  EDGEFOLD_INLINE explicit SameLine(const std::int32_t* flags) {
    back[0] = on[0] = Mask(true);
    for (int k = 1; k <= kReach; ++k) {
      back[k] = back[k - 1] & lacks(load(flags - k + 1), site::kFirst);
      on[k] = on[k - 1] & lacks(load(flags + k - 1), site::kLast);
    }
  }
};

// From the sites at `i` to those `by` places on.
struct Step {
  Floats x, y;

  EDGEFOLD_INLINE Step(const SiteColumns& sites, int i, int by) {
    const Ints from = load(sites.pixel + i), to = load(sites.pixel + i + by);
    x = to_floats((to & site::kColumnMask) - (from & site::kColumnMask)) +
        (load(sites.x + i + by) - load(sites.x + i));
    y = to_floats((to >> site::kRow) - (from >> site::kRow)) +
        (load(sites.y + i + by) - load(sites.y + i));
  }

  EDGEFOLD_INLINE Step& only_if(Mask mask) {
    x = select(mask, x, Floats(0)), y = select(mask, y, Floats(0));
    return *this;
  }
};

// Into (-pi / 2, pi / 2], from less than half a turn outside. The float nearest that lies outside.
EDGEFOLD_INLINE Floats wrap_axis(Floats angle) { return 0.5f * wrap_angle(2.0f * angle); }

}  // namespace
}  // namespace edgefold
