#include "edges/blocks.hpp"

#include "edges/thresholds.hpp"
#include "kernels/edge_tuning.hpp"
#include "kernels/isa.hpp"

namespace edgefold {
namespace {

Area with_halo(const Block& block) {
  return {block.top - Block::kPixelHalo, block.left - Block::kPixelMargin,
          block.rows + 2 * Block::kPixelHalo, block.columns + 2 * Block::kPixelMargin};
}

int index_of(const Block& block, int y, int x) {
  return (y - block.top) * Block::kStride + x - block.left;
}

float* pixel_at(const Block& block, int channel, int y, int x) {
  return block.pixels + channel * Block::kPlane + index_of(block, y, x);
}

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

void mark_missing_around(const Area& present, const Block& block) {
  for (int k = 0; k < block.channels; ++k)
    fill_around(present, block, block.pixels + k * Block::kPlane, kMissing);
}

bool suits_integers(const Tile& tile, const Statistics& statistics) {
  const ImageView& view = tile.pixels;
  return view.type == PixelType::u8 && view.channels == 1 && view.column_stride == 1 &&
         !tile.mask.data && whole_step(statistics) > 0 && statistics.offset >= 0 &&
         statistics.offset <= 255 && statistics.offset == std::floor(statistics.offset);
}

void read_integers(const Tile& tile, const Statistics& statistics, Block& block) {
  const Area present = common_part(with_halo(block), area_of(Octave(tile, 1)));
  const auto zero = static_cast<std::uint16_t>(statistics.offset);
  // They follow the three planes of floats.
  auto* const values = reinterpret_cast<std::uint16_t*>(block.energy + Block::kPlane) +
                       Block::kPixelHalo * Block::kStride + Block::kPixelMargin;
  const int top = present.top - block.top, left = present.left - block.left;
  const Area all = with_halo(block);
  block.integers = {values,
                    zero,
                    whole_step(statistics),
                    top,
                    top + present.rows,
                    left,
                    left + present.columns,
                    present.rows < all.rows || present.columns < all.columns};
  fill_around(present, block, values, zero);
  const ImageView& view = tile.pixels;
  const Index y = present.top - tile.top;
  kernels<PixelKernels>().widen_bytes(
      {reinterpret_cast<const std::uint8_t*>(view.at(y, present.left - tile.left)), view.row_stride,
       present.rows, present.columns, view.height - y},
      values + index_of(block, present.top, present.left), Block::kStride);
}

}  // namespace

Area area_of(const Octave& octave) {
  return {static_cast<int>(octave.top), static_cast<int>(octave.left),
          static_cast<int>(octave.height), static_cast<int>(octave.width)};
}

Area common_part(const Area& a, const Area& b) {
  const int top = std::max(a.top, b.top), left = std::max(a.left, b.left);
  return {top, left, std::min(a.top + a.rows, b.top + b.rows) - top,
          std::min(a.left + a.columns, b.left + b.columns) - left};
}

std::array<Area, 4> parts_around(const Area& part, const Area& whole) {
  const int bottom = part.top + part.rows, right = part.left + part.columns;
  return {{{whole.top, whole.left, part.top - whole.top, whole.columns},
           {bottom, whole.left, whole.top + whole.rows - bottom, whole.columns},
           {part.top, whole.left, part.rows, part.left - whole.left},
           {part.top, right, part.rows, whole.left + whole.columns - right}}};
}

// Colour has seven planes to keep in the cache, where grey has three.
BlockGrid::BlockGrid(const Area& all, bool colour)
    : all_(all), rows_(colour ? Block::kRows / 2 : Block::kRows) {
  if (all.rows < 3 || all.columns < 3) return;
  across_ =
      static_cast<int>(divide_up(all_.left % Block::kColumns + all_.columns, Block::kColumns));
  down_ = static_cast<int>(divide_up(all_.top % rows_ + all_.rows, rows_));
}

Area BlockGrid::operator[](int block) const {
  return common_part(all_, {(all_.top / rows_ + block / across_) * rows_,
                            (all_.left / Block::kColumns + block % across_) * Block::kColumns,
                            rows_, Block::kColumns});
}

Block BlockPlanes::for_area(const Area& area, const Octave& octave, int channels) {
  const std::size_t size = (2 * channels + 1) * Block::kPlane +
                           (channels == 1) * (Block::kPlane / 2 + 2 * Block::kStride);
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

void read_block(const Tile& tile, const Statistics& statistics, int scale, Rendering rendering,
                Block& block) {
  if (scale == 1 && rendering.srgb_white == 0 && suits_integers(tile, statistics))
    return read_integers(tile, statistics, block);
  const Area all = with_halo(block);
  const Tile strip = tile.columns(scale * all.left, scale * (all.left + all.columns));
  RowReader reader(strip, statistics, scale, rendering);
  const Area present = common_part(all, area_of(reader.octave()));
  mark_missing_around(present, block);
  reader.read_rows(present.top - reader.octave().top, present.rows,
                   pixel_at(block, 0, present.top, present.left), Block::kStride, Block::kPlane);
}

void CoarseImage::reset(const Octave& coarse, int channels) {
  area_ = area_of(coarse);
  memory_.reserve(channels * coarse.height * coarse.width);
}

float* CoarseImage::row(int channel, int y) const {
  return memory_.data() + (Index{channel} * area_.rows + y - area_.top) * area_.columns;
}

void CoarseImage::reduce(const Block& fine) {
  constexpr int kScale = tuning::kSoftReduction;
  const int top = fine.top / kScale, left = fine.left / kScale;
  const Area own = common_part(area_, {top, left, (fine.top + fine.rows) / kScale - top,
                                       (fine.left + fine.columns) / kScale - left});
  if (own.rows <= 0 || own.columns <= 0) return;
  for (int k = 0; k < fine.channels; ++k) {
    kernels<PeakKernels>().reduce(
        fine, k * Block::kPlane + index_of(fine, kScale * own.top, kScale * own.left), own.rows,
        own.columns, row(k, own.top) + own.left - area_.left, area_.columns);
  }
  if (!fine.integers.at_border) return;

  // Integers have no NaN to spread, so this marks the pixels whose tents cross the border.
  const IntegerPlane& plane = fine.integers;
  const auto first = [](int place) {
    return static_cast<int>(divide_up(place + kScale / 2, kScale));
  };
  const auto end = [](int place) { return (place - kScale / 2) / kScale; };
  const int y = first(fine.top + plane.top), x = first(fine.left + plane.left);
  const Area whole =
      common_part(own, {y, x, end(fine.top + plane.bottom) - y, end(fine.left + plane.right) - x});
  for (const Area& part :
       whole.rows > 0 && whole.columns > 0 ? parts_around(whole, own) : std::array<Area, 4>{own}) {
    for (int i = 0; i < part.rows && part.columns > 0; ++i)
      std::fill_n(row(0, part.top + i) + part.left - area_.left, part.columns, kMissing);
  }
}

void CoarseImage::read_block(const Block& coarse) const {
  const Area present = common_part(with_halo(coarse), area_);
  mark_missing_around(present, coarse);
  for (int k = 0; k < coarse.channels; ++k) {
    for (int y = present.top; y < present.top + present.rows; ++y) {
      std::copy_n(row(k, y) + present.left - area_.left, present.columns,
                  pixel_at(coarse, k, y, present.left));
    }
  }
}

}  // namespace edgefold
