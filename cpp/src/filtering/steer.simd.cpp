// A quad is one row of a square.
#include "filtering/steer_kernels.hpp"
#include "simd/quads.hpp"

namespace edgefold {
namespace {

using Size = std::ptrdiff_t;
using Square = Floats[kSteeredSide];

// For a vector of squares, a point on the path of each: whole pixels, and what is left over.
struct Points {
  Indices whole;
  float across[kLanes], down[kLanes];

  EDGEFOLD_INLINE Points(Floats x, Floats y, Size stride)
      : whole(to_ints(floor(y)) * static_cast<std::int32_t>(stride) + to_ints(floor(x))) {
    store(across, x - floor(x)), store(down, y - floor(y));
  }
};

// The squares from lane `first` on, moved to their points. `from` is the corner of that one.
EDGEFOLD_INLINE void interpolate(const float* from, const Points& points, int first, Size stride,
                                 Square& to) {
  const Floats across = one_for_each_quad(points.across + first),
               down = one_for_each_quad(points.down + first);
  Size at[kQuads];
  for (int quad = 0; quad < kQuads; ++quad)
    at[quad] = kSteeredSide * quad + points.whole.of[first + quad];
  Floats above;
  EDGEFOLD_UNROLL(5)
  for (int y = 0; y <= kSteeredSide; ++y, from += stride) {
    const auto [left, right] = quads_and_next(from, at);
    const Floats row = left + across * (right - left);
    if (y > 0) to[y - 1] = above + down * (row - above);
    above = row;
  }
}

void smooth(const float* from, const Paths& paths, float t, Size count, Size stride, float* to) {
  for (Size first = 0; first < count; first += kLanes) {
    // Lanes past the end stay where they are.
    const auto scaled = [&](const float* values, float by) EDGEFOLD_IN_PLACE {
      return select(first_lanes(count - first), by * load(values + first), Floats(0));
    };
    const Floats x = scaled(paths.step_x, t), y = scaled(paths.step_y, t),
                 aside_x = scaled(paths.bend_x, t * t), aside_y = scaled(paths.bend_y, t * t);
    const Points ahead(aside_x + x, aside_y + y, stride), behind(aside_x - x, aside_y - y, stride);

    for (int i = 0; i < kLanes && first + i < count; i += kQuads) {
      const Size corner = kSteeredSide * (first + i);
      Square front, back;
      interpolate(from + corner, ahead, i, stride, front);
      interpolate(from + corner, behind, i, stride, back);
      EDGEFOLD_UNROLL(4)
      for (int k = 0; k < kSteeredSide; ++k) {
        const Floats own = load(from + corner + k * stride);
        const auto rise = [&](Floats point) EDGEFOLD_IN_PLACE {
          return select(point == point, point - own, Floats(0));
        };
        store(to + corner + k * stride, own + 0.25f * (rise(front[k]) + rise(back[k])));
      }
    }
  }
}

}  // namespace

template <>
const SteerKernels& kernel_table<SteerKernels, kIsa>() {
  static constexpr SteerKernels table{smooth};
  return table;
}

}  // namespace edgefold
