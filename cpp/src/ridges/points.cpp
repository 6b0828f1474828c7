#include "ridges/points.hpp"

#include "base/threads.hpp"
#include "simd/dispatch.hpp"

namespace edgefold::ridges {
namespace {

Points room_for(Index count) {
  Points points;
  const Index stride = round_up(count, kMaxLanes) + kMaxLanes;
  auto* const wide = reinterpret_cast<double*>(
      points.memory.reserve(stride * (2 * sizeof(double) + 6 * sizeof(float))));
  const auto narrow = [&](int k) {
    return reinterpret_cast<float*>(wide + 2 * stride) + k * stride;
  };
  points.columns = {wide,      wide + stride, narrow(0), narrow(1),
                    narrow(2), narrow(3),     narrow(4), narrow(5)};
  return points;
}

PixelRange pixels_within(const Bounds& wanted, const Tile& tile) {
  const auto pixel = [](double bound, Index first, Index count) {
    return static_cast<int>(std::clamp<double>(std::ceil(bound), first, first + count));
  };
  const Index height = tile.pixels.height, width = tile.pixels.width;
  return {pixel(wanted.top, tile.top, height), pixel(wanted.bottom, tile.top, height),
          pixel(wanted.left, tile.left, width), pixel(wanted.right, tile.left, width)};
}

bool is_present(const Tile& tile, double x, double y) {
  const ImageView& view = tile.pixels;
  const Index row = std::min(static_cast<Index>(y + 0.5) - tile.top, view.height - 1),
              column = std::min(static_cast<Index>(x + 0.5) - tile.left, view.width - 1);
  return !tile.masked(row, column) && with_pixel_type(view.type, [&](auto type) {
    bool present = true;
    for (int k = 0; k < view.colours(); ++k)
      present &= !std::isnan(read_value<decltype(type)>(view.at(row, column, k), view.swapped));
    return present;
  });
}

void drop_missing(const Tile& tile, Points& points) {
  const Columns& c = points.columns;
  Index kept = 0;
  InterruptPoll poll;
  for (Index i = 0; i < points.count; ++i, poll()) {
    if (!is_present(tile, c.x[i], c.y[i])) continue;
    c.x[kept] = c.x[i], c.y[kept] = c.y[i];
    for (float* const column : {c.angle, c.width, c.blur, c.contrast, c.position_std, c.width_std})
      column[kept] = column[i];
    ++kept;
  }
  points.count = kept;
}

}  // namespace

Points points_of(const std::vector<Sites>& octaves, const Tile& tile, double gain,
                 const Bounds& wanted) {
  const auto& table = kernels<PointKernels>();
  Index most = 0;
  for (const Sites& octave : octaves)
    most += table.count(octave.columns(), octave.size(), octave.level().scale);
  Points points = room_for(most);
  for (const Sites& octave : octaves) {
    stop_if_interrupted();
    const Level& level = octave.level();
    const Enlargement enlargement{level.scale, static_cast<int>(level.scale * level.grid.top),
                                  static_cast<int>(level.scale * level.grid.left),
                                  static_cast<float>(std::min(1 / gain, 1e38))};
    points.count = table.write(octave.columns(), octave.size(), enlargement,
                               pixels_within(wanted, tile), points.columns, points.count);
  }
  if (octaves[0].level().has_holes) drop_missing(tile, points);
  return points;
}

}  // namespace edgefold::ridges
