#include "edges/octaves/coarse_image.hpp"

#include "edges/candidates/block_planes.hpp"
#include "edges/tuning.hpp"
#include "image/pooling_kernels.hpp"
#include "image/quarter_kernels.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {
namespace {

constexpr int kScale = tuning::kSoftReduction;
static_assert(kScale == 4 && Block::kRows <= 4 * QuarterKernels::kMostRows &&
              Block::kColumns <= 4 * QuarterKernels::kMostColumns);

// The mean over the pixels that are there, for the reduced pixel that begins at `corner`. It is
// missing if they lie mostly to one side, as at a border, where the mean would be of another place.
float tent_around_holes(const float* corner) {
  constexpr float kLeastWeight = 0.5f, kFarthestCentre = 0.35f;  // px; a border moves it by 0.43
  constexpr int kTaps = 2 * kScale;
  // Inside a large hole, which the middle's four corners show.
  constexpr int kLast = kScale - 1;
  if (std::isnan(corner[0]) && std::isnan(corner[kLast]) &&
      std::isnan(corner[kLast * Block::kStride]) &&
      std::isnan(corner[kLast * (Block::kStride + 1)]))
    return kMissing;
  corner -= kScale / 2 * (Block::kStride + 1);
  float sums[kTaps] = {}, weights[kTaps] = {}, moments[kTaps] = {};
  for (int y = 0; y < kTaps; ++y, corner += Block::kStride) {
    for (int x = 0; x < kTaps; ++x) {
      const bool present = corner[x] == corner[x];
      sums[x] += present ? tent(y, kScale) * corner[x] : 0;
      weights[x] += present ? tent(y, kScale) : 0;
      moments[x] += present ? tent(y, kScale) * (y + 0.5f - kScale) : 0;
    }
  }
  float sum = 0, weight = 0, across = 0, down = 0;
  for (int x = 0; x < kTaps; ++x) {
    sum += tent(x, kScale) * sums[x], weight += tent(x, kScale) * weights[x];
    across += tent(x, kScale) * (x + 0.5f - kScale) * weights[x],
        down += tent(x, kScale) * moments[x];
  }
  const bool centred = std::max(std::abs(across), std::abs(down)) < kFarthestCentre * weight;
  return weight > kLeastWeight && centred ? sum / weight : kMissing;
}

}  // namespace

void CoarseImage::reset(const Octave& coarse, int channels) {
  area_ = area_of(coarse);
  memory_.reserve(channels * coarse.height * coarse.width);
}

float* CoarseImage::row(int channel, int y) const {
  return memory_.data() + (Index{channel} * area_.rows + y - area_.top) * area_.columns;
}

Area CoarseImage::part_from(const Block& fine) const {
  const int top = fine.top / kScale, left = fine.left / kScale;
  return common_part(area_, {top, left, (fine.top + fine.rows) / kScale - top,
                             (fine.left + fine.columns) / kScale - left});
}

void CoarseImage::mark_missing(const Block& fine) {
  const Area own = part_from(fine);
  for (int k = 0; k < fine.channels && own.columns > 0; ++k) {
    for (int y = own.top; y < own.top + own.rows; ++y)
      std::fill_n(row(k, y) + own.left - area_.left, own.columns, kMissing);
  }
}

void CoarseImage::reduce(const Block& fine) {
  const Area own = part_from(fine);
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
  if (plane.at_border) mark_border(fine, own);
  if (!plane.values) bridge_holes(fine, own);
}

// A few scattered holes leave a tent's mean as good as whole.
void CoarseImage::bridge_holes(const Block& fine, const Area& own) {
  for (int y = own.top; y < own.top + own.rows; ++y) {
    const float* const first = row(0, y) + own.left - area_.left;
    int holes = 0;
    for (int x = 0; x < own.columns; ++x) holes += first[x] != first[x];
    for (int x = 0; holes > 0; ++x) {
      if (first[x] == first[x]) continue;
      const float* const corner = fine.pixels + index_of(fine, kScale * y, kScale * (own.left + x));
      // A pixel that lacks one plane lacks all.
      for (int k = 0; k < fine.channels && (k == 0 || first[x] == first[x]); ++k)
        row(k, y)[own.left + x - area_.left] = tent_around_holes(corner + k * Block::kPlane);
      --holes;
    }
  }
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
