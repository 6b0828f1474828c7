// A vector of sites is spread over as many vectors of points as it needs, by permuting its lanes.
#include "ridges/point_kernels.hpp"
#include "ridges/sites.simd.hpp"
#include "simd/packer.hpp"

namespace edgefold {
namespace {

constexpr int kMostSteps = 128;  // 16 px of the coarsest octave, which no two sites lie apart

// From a vector of sites to the next ones, in px of the image.
struct Arcs {
  Mask goes_on;
  Floats x, y;
  Ints steps;

  EDGEFOLD_INLINE Arcs(const SiteColumns& sites, int i, int scale) {
    const Ints flags = load(sites.flags + i);
    goes_on = lacks(flags, site::kLast) & has(load(sites.flags + i + 1), site::kKept);
    const Step step = Step(sites, i, 1).only_if(goes_on);
    x = step.x * static_cast<float>(scale), y = step.y * static_cast<float>(scale);
    const Ints crossed = nearbyint_as_int(at_most(at_least(abs(x), abs(y)), kMostSteps));
    steps = select(has(flags, site::kKept), select(goes_on, crossed, Ints(1)), Ints(0));
  }
};

std::ptrdiff_t count_points(const SiteColumns& shared, int count, int scale) {
  const SiteColumns sites = shared;
  Ints sums = 0;
  for (int i = 0; i < count; i += kLanes) sums += Arcs(sites, i, scale).steps;
  std::int32_t lanes[kLanes];
  store(lanes, sums);
  std::ptrdiff_t total = 0;
  for (const std::int32_t sum : lanes) total += sum;
  return total;
}

// Lists each point's lane, and above it its step from there. Returns how many.
constexpr int kStepBit = 4;
EDGEFOLD_INLINE int list_points(Ints steps, std::int32_t* list) {
  std::int32_t counts[kLanes];
  store(counts, steps);
  const Ints numbers = to_ints(lane_numbers()) << kStepBit;
  int total = 0;
  for (int lane = 0; lane < kLanes; total += counts[lane++]) {
    int step = 0;
    do store(list + total + step, numbers + (step << kStepBit | lane));
    while ((step += kLanes) < counts[lane]);
  }
  return total;
}

EDGEFOLD_INLINE void store_sums(double* to, Ints whole, Floats rest) {
  std::int32_t wholes[kLanes];
  float rests[kLanes];
  store(wholes, whole), store(rests, rest);
  for (int lane = 0; lane < kLanes; ++lane)
    to[lane] = static_cast<double>(wholes[lane]) + rests[lane];
}

std::ptrdiff_t write(const SiteColumns& shared_sites, int count, const Enlargement& enlargement,
                     const PixelRange& shared_wanted, const Columns& shared_points,
                     std::ptrdiff_t written) {
  const SiteColumns sites = shared_sites;
  const Columns points = shared_points;
  const PixelRange wanted = shared_wanted;
  const auto [scale, top, left, value] = enlargement;
  const auto length = static_cast<float>(scale);
  for (int i = 0; i < count; i += kLanes) {
    const Arcs arcs(sites, i, scale);
    std::int32_t list[(kMostSteps + 1) * kLanes];
    const int total = list_points(arcs.steps, list);
    const Floats per_step = 1.0f / at_least(to_floats(arcs.steps), 1);
    const auto rise = [&](const float* column) EDGEFOLD_IN_PLACE {
      return select(arcs.goes_on, load(column + i + 1) - load(column + i), Floats(0));
    };
    const Floats turns = wrap_axis(rise(sites.angle)),
                 units = choose(has(load(sites.flags + i), site::kDark), -value, value);

    for (int first = 0; first < total; first += kLanes) {
      const Ints entries = load(list + first);
      const auto lanes = xsimd::bitwise_cast<std::uint32_t>(entries & (kLanes - 1));
      const auto spread = [&](Floats of_sites)
                              EDGEFOLD_IN_PLACE { return xsimd::swizzle(of_sites, lanes); };
      const Floats t = to_floats(entries >> kStepBit) * spread(per_step), turn = spread(turns);
      const Floats bulge = 0.5f * t * (1.0f - t) * turn, dx = spread(arcs.x), dy = spread(arcs.y);
      const Ints pixel = as_ints(spread(as_floats(load(sites.pixel + i))));
      const Ints column = (pixel & site::kColumnMask) * scale + left,
                 row = (pixel >> site::kRow) * scale + top;
      const Floats x = length * (spread(load(sites.x + i)) + 0.5f) - 0.5f + t * dx - bulge * dy,
                   y = length * (spread(load(sites.y + i)) + 0.5f) - 0.5f + t * dy + bulge * dx;

      const auto within = [](Ints whole, Floats rest, int low, int high) EDGEFOLD_IN_PLACE {
        return (rest >= to_floats(low - whole) - 0.5f) & (rest < to_floats(high - whole) - 0.5f);
      };
      const Packer pack(first_lanes(total - first) & within(column, x, wanted.left, wanted.right) &
                        within(row, y, wanted.top, wanted.bottom));
      store_sums(points.x + written, as_ints(pack.packed(as_floats(column))), pack.packed(x));
      store_sums(points.y + written, as_ints(pack.packed(as_floats(row))), pack.packed(y));
      pack(points.angle + written, wrap_axis(fma(t, turn, spread(load(sites.angle + i)))));
      const auto between = [&](const float* from, Floats unit, float* to) EDGEFOLD_IN_PLACE {
        pack(to + written, unit * fma(t, spread(rise(from)), spread(load(from + i))));
      };
      between(sites.width, length, points.width), between(sites.blur, length, points.blur);
      between(sites.position_std, length, points.position_std);
      between(sites.width_std, length, points.width_std);
      between(sites.contrast, spread(units), points.contrast);
      written += pack.count();
    }
  }
  return written;
}

}  // namespace

template <>
const PointKernels& kernel_table<PointKernels, kIsa>() {
  static constexpr PointKernels table{count_points, write};
  return table;
}

}  // namespace edgefold
