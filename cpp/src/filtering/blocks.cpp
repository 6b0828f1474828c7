#include "filtering/blocks.hpp"

#include <type_traits>

#include "base/threads.hpp"
#include "filtering/holes.hpp"
#include "filtering/plane_kernels.hpp"
#include "image/row_reader.hpp"

namespace edgefold::filtering {
namespace {

constexpr Index kBlockRows = 120, kBlockColumns = 320;

Index mirror(Index i, Index size) {
  i = (i % (2 * size) + 2 * size) % (2 * size);
  return i < size ? i : 2 * size - 1 - i;
}

bool has_holes(const Plane& plane) {
  const Grid& grid = plane.layout.grid;
  for (Index y = grid.top; y < grid.top + grid.height; ++y) {
    for (int k = 0; k < plane.layout.channels; ++k) {
      if (kernels<PlaneKernels>().has_holes(at(plane, y, grid.left, k), grid.width)) return true;
    }
  }
  return false;
}

// For integers, `changes` are whole and in the image's units.
template <class T>
void add_to(T* EDGEFOLD_RESTRICT values, const float* EDGEFOLD_RESTRICT changes, Index count,
            double unit) {
  if constexpr (std::is_same_v<T, std::uint8_t>)
    return kernels<PlaneKernels>().add_to_bytes(values, changes, count);
  if constexpr (std::is_same_v<T, std::uint16_t>)
    return kernels<PlaneKernels>().add_to_words(values, changes, count);
  constexpr T lowest = std::numeric_limits<T>::lowest(), highest = std::numeric_limits<T>::max();
  for (Index i = 0; i < count; ++i) {
    if constexpr (std::is_floating_point_v<T>) {
      const double sum =
          std::min<double>(std::max<double>(values[i] + changes[i] * unit, lowest), highest);
      values[i] = changes[i] == 0 ? values[i] : static_cast<T>(sum);
    } else if (changes[i] != 0) {
      const double sum = static_cast<double>(values[i]) + changes[i];
      values[i] = sum <= static_cast<double>(lowest)    ? lowest
                  : sum >= static_cast<double>(highest) ? highest
                                                        : static_cast<T>(sum);
    }
  }
}

}  // namespace

Plane Scratch::plane(const Grid& grid, int channels) {
  const image::Layout layout{grid, channels};
  if (used_ == pieces_.size()) pieces_.emplace_back();
  Piece& piece = pieces_[used_++];
  // Zeros, since lanes past the end of a row would be slow on subnormal rubbish.
  const Index size = layout.size() + 2 * layout.row_size();
  if (piece.size < size) piece.memory.zeroed(size), piece.size = size;
  return {layout, piece.memory.data() + layout.row_size()};
}

void for_blocks(const Grid& grid, Index margin, int threads,
                const std::function<void(const Grid&, Scratch&)>& work) {
  const auto side = [&](Index size, Index wanted) {
    return round_up(divide_up(size, divide_up(size, std::max(wanted, 4 * margin))), kBlockStep);
  };
  const Index height = side(grid.height, kBlockRows), width = side(grid.width, kBlockColumns);
  const Index across = divide_up(grid.width, width);
  std::vector<Scratch> scratch(threads);
  parallel_for(divide_up(grid.height, height) * across, threads, [&](Index index, int thread) {
    const Index y = index / across * height, x = index % across * width;
    scratch[thread].release();
    work({grid.top + y, grid.left + x, std::min(height, round_up(grid.height - y, kBlockStep)),
          std::min(width, round_up(grid.width - x, kBlockStep))},
         scratch[thread]);
  });
}

Plane Source::read(const Grid& area, Beyond beyond, Scratch& scratch) const {
  const Plane plane = scratch.plane(area, planes());
  const Tile columns = tile.columns(area.left, area.left + area.width);
  const Index first = columns.left, width = columns.pixels.width;
  const bool mirrored = beyond == Beyond::mirrored;

  for (int k = 0; k < (turned ? 1 : planes()); ++k) {
    const Tile part = turned ? columns : channel_of(columns, k);
    RowReader reader(part, statistics, 1, {turned});
    for (Index y = area.top; y < area.top + area.height; ++y) {
      const Index row = mirrored ? mirror(y - tile.top, tile.pixels.height) : y - tile.top;
      reader.read(row, at(plane, y, first, k), area.stride());
    }
  }

  const auto extend = [&](Index x) {
    float* const to = at(plane, area.top, x);
    const float* const from = at(plane, area.top, first + mirror(x - first, width));
    for (Index i = 0; i < plane.layout.size(); i += area.stride())
      to[i] = mirrored ? from[i] : kMissing;
  };
  for (Index x = area.left; x < first; ++x) extend(x);
  for (Index x = first + width; x < area.left + area.width; ++x) extend(x);
  return plane;
}

Plane with_holes_filled(const Plane& plane, Scratch& scratch) {
  if (!has_holes(plane)) return plane;
  const Plane filled = scratch.plane(plane.layout.grid, plane.layout.channels);
  std::copy_n(plane.memory, plane.layout.size(), filled.memory);
  const Grid inner = grown(plane.layout.grid, -1);
  for (int k = 0; k < plane.layout.channels; ++k) {
    fill_holes(at(filled, inner.top, inner.left, k), plane.layout.row_size(), inner.height,
               inner.width, kFillDepth);
  }
  return filled;
}

void apply_changes(const Source& source, const Plane& original, const Plane& filtered,
                   const Grid& block, const Result& result, Scratch& scratch) {
  const auto& table = kernels<PlaneKernels>();
  const Grid& own = result.grid;
  const Index end = block.top + within(block, own).height, width = within(block, own).width;
  const int planes = source.planes(), channels = source.tile.pixels.channels;
  const Index stride = block.stride();
  float* const changes = scratch.plane({0, 0, 1, block.width}, planes).row(0);
  float* const pixels = planes == 1 ? changes : scratch.plane({0, 0, 1, 4 * width}, 1).row(0);
  const double unit = 1 / source.statistics.gain;

  with_pixel_type(result.type, [&](auto type) {
    using T = decltype(type);
    for (Index y = block.top; y < end; ++y) {
      for (int k = 0; k < planes; ++k) {
        table.difference(at(filtered, y, block.left, k), at(original, y, block.left, k), width,
                         changes + k * stride);
      }
      if (source.turned && planes > 1) table.turn_back(changes, stride, width);
      for (int k = 0; k < planes && std::is_integral_v<T>; ++k)
        table.dither(changes + k * stride, static_cast<float>(unit), y, block.left, width);
      if (planes > 1) table.interleave(changes, stride, width, channels, pixels);
      T* const row = reinterpret_cast<T*>(result.pixels + (y - own.top) * result.row_stride);
      add_to(row + (block.left - own.left) * channels, pixels, width * channels, unit);
    }
  });
}

}  // namespace edgefold::filtering
