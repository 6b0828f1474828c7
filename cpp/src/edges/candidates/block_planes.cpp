#include "edges/candidates/block_planes.hpp"

#include "image/mask.hpp"
#include "image/pixel_kernels.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {
namespace {

template <class T>
void fill_around(const Area& present, const Block& block, T* plane, T value) {
  const Area all = with_halo(block);
  if (present.rows == all.rows && present.columns == all.columns) return;
  for (int y = all.top; y < all.top + all.rows; ++y) {
    T* const row = plane + index_of(block, y, all.left);
    const bool inside = y >= present.top && y < present.top + present.rows;
    const int first = inside ? present.left - all.left : 0,
              last = inside ? first + present.columns : 0;
    std::fill(row, row + first, value);
    std::fill(row + last, row + all.columns, value);
  }
}

// Statistics may be another image's, so their offset need not be a byte.
bool suits_integers(const Tile& tile, const Statistics& statistics) {
  const ImageView& view = tile.pixels;
  const double zero = statistics.offset;
  return view.type == PixelType::u8 && view.channels == 1 && view.column_stride == 1 &&
         !tile.mask.data && zero == std::clamp(std::floor(zero), 0.0, 255.0);
}

}  // namespace

void mark_missing_around(const Area& present, const Block& block) {
  for (int k = 0; k < block.channels; ++k)
    fill_around(present, block, block.pixels + k * Block::kPlane, kMissing);
}

Block BlockPlanes::for_area(const Area& area, const Octave& octave, int channels) {
  const std::size_t size = (2 * channels + 1) * Block::kPlane;
  // Vectors overhang what is needed, and must find no subnormal numbers there, which are slow.
  if (memory_.bytes() < size * sizeof(float)) memory_.zeroed(size);
  // Smoothing starts a halo to the left, on a cache line. Peaks are found from column 0.
  float* const pixels =
      memory_.data() + Block::kPixelHalo * Block::kStride + kMaxLanes + Block::kPixelHalo;
  float* const energy = memory_.data() + 2 * channels * Block::kPlane + 2 * Block::kStride;
  return {pixels,
          pixels + channels * Block::kPlane,
          energy,
          area.top,
          area.left,
          area.top - static_cast<int>(octave.top),
          area.left - static_cast<int>(octave.left),
          area.rows,
          area.columns,
          channels,
          false,
          {}};
}

bool BlockPlanes::read(const Tile& tile, const Statistics& statistics, int scale,
                       Rendering rendering, Block& block) {
  if (scale == 1 && rendering.transfer.is_linear() && suits_integers(tile, statistics))
    return read_integers(tile, statistics, block), true;
  const Area all = with_halo(block);
  const Tile strip = tile.columns(scale * all.left, scale * (all.left + all.columns));
  if (is_hidden(strip.rows(scale * all.top, scale * (all.top + all.rows)))) return false;
  RowReader reader(strip, statistics, scale, rendering);
  const Area present = common_part(all, area_of(reader.octave()));
  mark_missing_around(present, block);
  reader.read_rows(present.top - reader.octave().top, present.rows,
                   block.pixels + index_of(block, present.top, present.left), Block::kStride,
                   Block::kPlane);
  return true;
}

void BlockPlanes::read_integers(const Tile& tile, const Statistics& statistics, Block& block) {
  const Area all = with_halo(block), present = common_part(all, area_of(Octave(tile, 1)));
  if (integers_.bytes() == 0) integers_.zeroed(Block::kPlane);
  IntegerPlane& plane = block.integers;
  plane.values = integers_.data() - index_of(block, all.top, all.left);
  plane.zero = static_cast<std::uint16_t>(statistics.offset),
  plane.step = static_cast<float>(statistics.gain);
  plane.top = present.top - block.top, plane.bottom = plane.top + present.rows;
  plane.left = present.left - block.left, plane.right = plane.left + present.columns;
  plane.at_border = present.rows < all.rows || present.columns < all.columns;
  fill_around(present, block, plane.values, plane.zero);

  const ImageView& view = tile.pixels;
  const Index y = present.top - tile.top;
  const auto* const first =
      reinterpret_cast<const std::uint8_t*>(view.at(y, present.left - tile.left));
  kernels<PixelKernels>().widen_bytes(
      {first, view.row_stride, present.rows, present.columns, view.height - y},
      plane.values + index_of(block, present.top, present.left), Block::kStride);
}

}  // namespace edgefold
