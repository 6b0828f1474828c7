#include "edges/octaves/coarse_image.hpp"

#include "edges/candidates/block_planes.hpp"
#include "edges/tuning.hpp"
#include "image/quarter_kernels.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {
namespace {

constexpr int kScale = tuning::kSoftReduction;
static_assert(kScale == 4 && Block::kRows <= 4 * QuarterKernels::kMostRows &&
              Block::kColumns <= 4 * QuarterKernels::kMostColumns);

}  // namespace

void CoarseImage::reset(const Octave& coarse, int channels) {
  area_ = area_of(coarse);
  memory_.reserve(channels * coarse.height * coarse.width);
}

float* CoarseImage::row(int channel, int y) const {
  return memory_.data() + (Index{channel} * area_.rows + y - area_.top) * area_.columns;
}

void CoarseImage::reduce(const Block& fine) {
  const int top = fine.top / kScale, left = fine.left / kScale;
  const Area own = common_part(area_, {top, left, (fine.top + fine.rows) / kScale - top,
                                       (fine.left + fine.columns) / kScale - left});
  if (own.rows <= 0 || own.columns <= 0) return;
  const IntegerPlane& plane = fine.integers;
  const auto& quarter = kernels<QuarterKernels>();
  for (int k = 0; k < fine.channels; ++k) {
    const int corner = k * Block::kPlane + index_of(fine, kScale * own.top, kScale * own.left);
    float* const to = row(k, own.top) + own.left - area_.left;
    plane.values ? quarter.of_bytes(plane.values + corner, Block::kStride, plane.zero, plane.step,
                                    own.rows, own.columns, to, area_.columns)
                 : quarter.of_floats(fine.pixels + corner, Block::kStride, own.rows, own.columns,
                                     to, area_.columns);
  }
  if (fine.integers.at_border) mark_border(fine, own);
}

// Integers have no NaN to spread, so this marks the pixels whose tents cross the border.
void CoarseImage::mark_border(const Block& fine, const Area& own) {
  const IntegerPlane& plane = fine.integers;
  const auto is_whole = [](int coarse, int origin, int first, int end) {
    const int tap = kScale * coarse - kScale / 2 - origin;
    return tap >= first && tap + 2 * kScale <= end;
  };
  for (int y = own.top; y < own.top + own.rows; ++y) {
    float* const to = row(0, y) + own.left - area_.left;
    if (!is_whole(y, fine.top, plane.top, plane.bottom)) std::fill_n(to, own.columns, kMissing);
    for (const int x : {0, own.columns - 1}) {
      if (!is_whole(own.left + x, fine.left, plane.left, plane.right)) to[x] = kMissing;
    }
  }
}

void CoarseImage::read_block(const Block& coarse) const {
  const Area present = common_part(with_halo(coarse), area_);
  mark_missing_around(present, coarse);
  for (int k = 0; k < coarse.channels; ++k) {
    for (int y = present.top; y < present.top + present.rows; ++y) {
      std::copy_n(row(k, y) + present.left - area_.left, present.columns,
                  coarse.pixels + k * Block::kPlane + index_of(coarse, y, present.left));
    }
  }
}

}  // namespace edgefold
