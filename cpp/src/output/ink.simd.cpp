#include "output/ink_kernels.hpp"
#include "simd/inverses.hpp"
#include "simd/sideways.hpp"
#include "simd/triples.hpp"

namespace edgefold {
namespace {

using Size = std::ptrdiff_t;

// The first pixel of an axis whose centre lies beyond `place`. NaN gives 0.
EDGEFOLD_INLINE Size next_pixel(double place, Size size) {
  const double next = place + 1 > 0 ? place + 1 : 0, last = static_cast<double>(size);
  return static_cast<Size>(next < last ? next : last);
}

EDGEFOLD_INLINE Ints coverage_of(Ints dabs) { return dabs >> 24 & 255; }

// A quad is one row of a square.
void add(const Dabs& shared, double x, double y, const Stroke& stroke, float width, float opacity) {
  const Dabs dabs = shared;
  const auto [along_x, along_y, half_length, colour] = stroke;
  const float reach = width / 2 + 0.5f, most_overlap = width < 1 ? width : 1;
  const double aside = half_length * fabsf(along_x) + reach,
               down = half_length * fabsf(along_y) + reach;
  const Size first = next_pixel(x - aside, dabs.width), right = next_pixel(x + aside, dabs.width),
             bottom = next_pixel(y + down, dabs.height);
  const Ints lanes = to_ints(lane_numbers());
  for (Size top = next_pixel(y - down, dabs.height); top < bottom; top += kInkedSide) {
    for (Size left = first; left < right; left += kInkedSide) {
      const Floats dx = to_floats(lanes & 3) + static_cast<float>(left - x);
      EDGEFOLD_UNROLL(4)
      for (int row = 0; row < kInkedSide; row += kQuads) {
        const Floats dy = to_floats((lanes >> 2) + row) + static_cast<float>(top - y),
                     across = dx * along_y - dy * along_x,
                     beyond = at_least(abs(dx * along_x + dy * along_y) - half_length, 0);
        // The stroke's overlap with a box one pixel wide, taken across the stroke.
        const Floats overlap = reach - sqrt(across * across + beyond * beyond);
        const auto at = [&](int lane) EDGEFOLD_IN_PLACE {
          return reinterpret_cast<float*>(dabs.first + (top + row + lane / 4) * dabs.stride + left);
        };
        const Ints coverage = to_ints(255 * opacity * clamp(overlap, 0, most_overlap) + 0.5f),
                   old = as_ints(
                       join_quads([&](int lane) EDGEFOLD_IN_PLACE { return load_quad(at(lane)); }));
        std::int32_t kept[kLanes];
        store(kept, select(coverage < coverage_of(old), old, coverage << 24 | colour));
        for (int lane = 0; lane < kLanes; lane += 4) std::memcpy(at(lane), kept + lane, 16);
      }
    }
  }
}

EDGEFOLD_INLINE void blend_vector(Ints dabs, std::uint8_t* rgb) {
  const Floats share = to_floats(coverage_of(dabs)) * (1.0f / 255);
  const Ints under = load_triples(rgb);
  Ints mixed = 0;
  EDGEFOLD_UNROLL(3)
  for (int shift = 0; shift < 24; shift += 8) {
    const Floats old = to_floats(under >> shift & 255);
    mixed |= to_ints(fma(share, to_floats(dabs >> shift & 255) - old, old + 0.5f)) << shift;
  }
  std::int32_t lanes[kLanes];
  store(lanes, mixed);
  EDGEFOLD_KEEP_IN_MEMORY(lanes);
  EDGEFOLD_UNROLL(16)
  for (int k = 0; k < kLanes; ++k) std::memcpy(rgb + 3 * k, lanes + k, k + 1 < kLanes ? 4 : 3);
}

void blend(const Dabs& shared, std::uint8_t* rgb) {
  const Dabs dabs = shared;
  for (Size y = 0; y < dabs.height; ++y) {
    for (Size x = 0; x < dabs.width; x += kLanes) {
      const Ints some = load(dabs.first + y * dabs.stride + x);
      if (all(coverage_of(some) == 0)) continue;
      std::uint8_t* const at = rgb + 3 * (y * dabs.width + x);
      if (const Size left = dabs.width - x; left < kLanes) {
        std::uint8_t whole[3 * kLanes] = {};
        std::memcpy(whole, at, 3 * left);
        blend_vector(some, whole);
        std::memcpy(at, whole, 3 * left);
      } else {
        blend_vector(some, at);
      }
    }
  }
}

}  // namespace

template <>
const InkKernels& kernel_table<InkKernels, kIsa>() {
  static constexpr InkKernels table{add, blend};
  return table;
}

}  // namespace edgefold
