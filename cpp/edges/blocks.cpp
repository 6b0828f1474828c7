#include "edges/blocks.hpp"

#include "kernels/edge_tuning.hpp"
#include "kernels/isa.hpp"

namespace edgefold {
namespace {

Area with_halo(const Block& block) {
  return {block.top - Block::kPixelHalo, block.left - Block::kPixelMargin,
          block.rows + 2 * Block::kPixelHalo, block.columns + 2 * Block::kPixelMargin};
}

float* pixel_at(const Block& block, int channel, int y, int x) {
  return block.pixels + channel * Block::kPlane + (y - block.top) * Block::kStride + x - block.left;
}

void mark_missing_around(const Area& present, const Block& block) {
  const Area all = with_halo(block);
  if (present.rows == all.rows && present.columns == all.columns) return;
  for (int k = 0; k < block.channels; ++k) {
    for (int y = all.top; y < all.top + all.rows; ++y) {
      float* const row = pixel_at(block, k, y, all.left);
      const bool inside = y >= present.top && y < present.top + present.rows;
      const int first = inside ? present.left - all.left : 0,
                last = inside ? first + present.columns : 0;
      std::fill(row, row + first, kMissing);
      std::fill(row + last, row + all.columns, kMissing);
    }
  }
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
          false};
}

void read_block(const Tile& tile, const Statistics& statistics, int scale, Rendering rendering,
                const Block& block) {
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
    kernels<PeakKernels>().reduce(pixel_at(fine, k, kScale * own.top, kScale * own.left), own.rows,
                                  own.columns, row(k, own.top) + own.left - area_.left,
                                  area_.columns);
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
