// From a peak and its fit to a point, with the key by which it is linked.
#pragma once

#include "edges/candidates/block_places.simd.hpp"
#include "edges/chains/point_format.simd.hpp"
#include "edges/fit/direction.simd.hpp"
#include "edges/fit/fits.hpp"
#include "edges/tuning.hpp"
#include "image/pixel_kernels.hpp"
#include "simd/inverses.hpp"

namespace edgefold {
namespace {

using namespace tuning;

// See PointRows::lumas.
EDGEFOLD_INLINE Floats doubtful_luma(const Peaks& peaks, int i, Floats contrast) {
  Floats luma = 0, norm = 0;
  for (int k = 0; k < 3; ++k) {
    const Floats weight = load(peaks.mix[k] + i);
    luma += kOpponentLuma[k] * weight, norm += weight * weight;
  }
  const Floats inverse = inverse_root(norm);
  // Noise that made half of a peak's step would leave it no significance.
  const Mask doubtful =
      luma * inverse < at_most(0.02f + rough_ratio(4.0f * load(peaks.noise + i), contrast), 0.5f);
  // A slight preference for red settles exact ties the same way everywhere.
  return select(doubtful, (luma + 0.005f * load(peaks.mix[1] + i)) * inverse, Floats(1));
}

// As a share of what a strong point needs.
EDGEFOLD_INLINE Floats strength_of(const Thresholds& thresholds, const Peaks& peaks,
                                   const Fits& fits, int i) {
  const Floats width = load(fits.width + i),
               floor = load(peaks.floor + i) * thresholds.surroundings.strong_over_floor;
  const Floats residual = load(fits.residual + i),
               noise = thresholds.surroundings.pixel_over_noise * load(peaks.noise + i),
               misfit = 0.5f * kSureSoftResidual * load(fits.contrast + i);
  const Mask is_blend = (thresholds.reduction * width > kSoftBlur) &
                        (residual * residual > 1.2f * noise * noise + misfit * misfit);
  const Floats strength = min(load(fits.contrast + i) / at_least(floor, 1e-20f),
                              load(peaks.significance + i) * (1 / kStrongSignificance));
  return select((width < thresholds.most_width) & (width > thresholds.least_width),
                select(is_blend, at_most(strength * (1 / kBlendHandicap), 1), strength), Floats(0));
}

EDGEFOLD_INLINE Ints key_of(Floats row, Floats column, Floats steep, Floats direction,
                            Floats strength, Mask moved) {
  const Floats steps = select(
      strength >= 1.0f, at_most(strength, kRunStrength) * Floats(key::kStrong) + 0.5f, Floats(0));
  const Floats place = row * Floats(1 << key::kRow) + column * Floats(1 << key::kColumn) +
                       steep * Floats(1 << key::kSteep) +
                       Floats((key::kOffset << key::kRow) + (key::kOffset << key::kColumn));
  const Floats heading = direction * (key::kTurn / (2 * kPi)) + Floats(key::kTurn + 0.5f);
  return select(moved, Ints(1 << key::kMoved), Ints(0)) | to_ints(steps) << key::kStrength |
         to_ints(place) | (to_ints(heading) & (key::kTurn - 1));
}

// With one side missing, a fit can run off to where there are no pixels to contradict it.
EDGEFOLD_INLINE Mask is_missing(const Block& block, Floats row, Floats column, Mask wanted) {
  if (block.integers.values)
    return block.integers.at_border ? is_beyond(block.integers, row, column, 1) : Mask(false);
  if (block.is_complete) return Mask(false);
  const Ints pixel = to_ints(row * Floats(Block::kStride) + column);
  return isnan(gather(block.pixels, select(wanted, pixel, Ints(0))));
}

int settle(const Block& shared_block, const Thresholds& shared_thresholds, const Peaks& peaks,
           const Fits& fits, int count, PointRows to) {
  const Block block = shared_block;
  const Thresholds thresholds = shared_thresholds;
  int kept = 0;
  for (int i = 0; i < count; i += kLanes) {
    for (int k = 0; k < kLanes; k += 2) prefetch<Cache::outer>(to.points + kept + 2 * kLanes + k);
    prefetch<Cache::outer>(to.keys + kept + 2 * kLanes);

    const Floats steep = load(peaks.steep + i), shift = load(fits.shift + i), dy = shift * steep,
                 dx = shift - dy, contrast = load(fits.contrast + i), angle = load(fits.angle + i);
    const auto [row, column] = row_and_column(load(peaks.pixel + i));
    const Floats nearest_row = floor(row + dy + 0.5f), nearest_column = floor(column + dx + 0.5f);
    const Mask passes = first_lanes(count - i) & (contrast >= load(peaks.floor + i)) &
                        (load(fits.reality + i) > 0.0f);
    const Packer pack(passes & ~is_missing(block, nearest_row, nearest_column, passes));

    const Floats slope = load(peaks.slope + i), sign = choose(slope < 0.0f, -1, 1);
    const Floats direction = wrap_angle(direction_of(angle, steep > 0.0f, slope));
    const auto place = [](int origin, Floats whole, Floats part) {
      return ((to_ints(whole) + origin) << Point::kFractionBits) +
             xsimd::nearbyint_as_int(part * kPerPixel);
    };
    Points{{place(block.x, column, dx), place(block.y, row, dy), direction, load(fits.width + i)},
           contrast,
           clamp(load(fits.position_std + i), 1e-3f, 2),
           load(fits.residual + i) / contrast,
           sign * load(fits.curvature + i),
           load(fits.curvature_std + i),
           select(steep > 0.0f, sign, -sign) * load(fits.angle_slope + i),
           sign * load(fits.shift_slope + i),
           to_ints(steep)}
        .write(pack, to.points + kept);
    const Floats move = nearbyint(kKeyFollowing * shift);
    pack(to.keys + kept, key_of(row + move * steep, column + move - move * steep, steep, direction,
                                strength_of(thresholds, peaks, fits, i), move != 0.0f));
    if (block.channels > 1) pack(to.lumas + kept, doubtful_luma(peaks, i, contrast));
    kept += pack.count();
  }
  return kept;
}

}  // namespace
}  // namespace edgefold
