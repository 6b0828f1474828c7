// From a candidate's fits and peak to one point.
#pragma once

#include "edges/candidates/block_places.simd.hpp"
#include "edges/candidates/mix.simd.hpp"
#include "edges/candidates/surroundings.simd.hpp"
#include "edges/chains/point_format.simd.hpp"
#include "edges/fit/subsets.simd.hpp"
#include "edges/tuning.hpp"
#include "simd/gathers.hpp"
#include "simd/staggered.hpp"

namespace edgefold {
namespace {

using namespace candidate;
using namespace tuning;

// See PointRows::lumas.
EDGEFOLD_INLINE Floats doubtful_luma(Columns at, Floats contrast) {
  const auto mix = Mix<3>::of(at);
  Floats luma = 0, norm = 0;
  for (int k = 0; k < 3; ++k)
    luma += kOpponentLuma[k] * mix.weights[k], norm += mix.weights[k] * mix.weights[k];
  const Floats inverse = 1.0f / sqrt(norm);
  const Mask doubtful = luma * inverse < 0.02f + 4.0f * load(at[kNoise]) / contrast;
  // A slight preference for red settles exact ties the same way everywhere.
  return select(doubtful, at_most((luma + 0.005f * mix.weights[1]) * inverse, 0.5f), Floats(1));
}

// What the two stages below pass between them, in columns that have no further use.
constexpr Column kDirection = kAngle, kMisfit = kResidual, kPositionStd = kShiftStd,
                 kDirectionSlope = kAngleSlope, kStrongness = kSignificance, kFloor = kChosen;

EDGEFOLD_INLINE void blend_fit_and_peak(Columns at, const Thresholds& thresholds) {
  const Floats paired = load(at[kPairTrust]), trust = load(at[kTrust]) * (1.0f - paired);
  // Without trust, some columns of the fit hold anything.
  const auto fitted = [&](Column column) {
    return select(trust > 0.0f, load(at[column]), Floats(0));
  };
  const auto blend = [&](Column fit, Column peak) {
    return load(at[peak]) + trust * (load(at[fit]) - load(at[peak]));
  };
  const Floats angle = blend(kAngle, kPeakAngle), width = blend(kWidth, kPeakWidth),
               contrast = blend(kContrast, kPeakContrast), sign = load(at[kSign]);
  const Mask steep = load(at[kSteep]) > 0.0f;

  Floats peak_std = max(load(at[kResidual]), load(at[kNoise])) *
                    (kPeakNoise + load(at[kPeakWidth]) * load(at[kPeakWidth]) * kPeakNoiseGrowth) /
                    load(at[kPeakContrast]);
  peak_std =
      at_least(peak_std, choose(load(at[kInflation]) > 1.0f, kLopsidedPeakError, kPeakError));
  peak_std += paired * (load(at[kPairStd]) - peak_std);
  store(at[kPositionStd], clamp(peak_std + trust * (fitted(kShiftStd) - peak_std), 1e-3f, 1));
  store(at[kCurvatureStd], fitted(kCurvatureStd) + (1.0f - trust));

  // Blur moves a curved edge's gradient peak toward its centre. In clutter, the curvature is too
  // unsure to undo that.
  const Floats undone = select(load(at[kContrast]) > 0.0f, 1.0f - trust, paired);
  const Floats drift = -0.5f * (width * width + 1.0f) / small_cos(angle);
  store(at[kShiftSlope], sign * (trust * fitted(kShiftSlope) + undone * drift));
  store(at[kDirectionSlope], trust * select(steep, sign, -sign) * fitted(kAngleSlope));

  store(at[kShift], blend(kShift, kPeakShift));
  store(at[kDirection],
        wrap_angle(select(steep, angle - kPi / 2, -angle) + choose(sign < 0.0f, kPi, 0)));
  store(at[kWidth], width);
  store(at[kContrast], contrast);
  store(at[kCurvature], trust * sign * load(at[kCurvature]));
  store(at[kMisfit], load(at[kResidual]) / contrast);
  const Floats least = Local(thresholds.surroundings, load(at.ints(kPixel))).floor;
  store(at[kFloor], least);
  store(at[kStrongness],
        select((width < kWidestWidth) &
                   (width > thresholds.least_width * (1.25f - 0.25f * (trust + paired))) &
                   (load(at[kInflation]) < kWorstInflation),
               min(contrast / at_least(least * thresholds.surroundings.strong_over_floor, 1e-20f),
                   load(at[kSignificance]) * (1 / kStrongSignificance)),
               Floats(0)));
}

EDGEFOLD_INLINE Ints key_of(Columns at, Floats row, Floats column, Mask moved) {
  const Floats strength = load(at[kStrongness]);
  const Floats steps = select(
      strength >= 1.0f, at_most(strength, kRunStrength) * Floats(key::kStrong) + 0.5f, Floats(0));
  const Floats place = row * Floats(1 << key::kRow) + column * Floats(1 << key::kColumn) +
                       load(at[kSteep]) * Floats(1 << key::kSteep) +
                       Floats((key::kOffset << key::kRow) + (key::kOffset << key::kColumn));
  const Floats heading =
      load(at[kDirection]) * (key::kTurn / (2 * kPi)) + Floats(key::kTurn + 0.5f);
  return select(moved, Ints(1 << key::kMoved), Ints(0)) | to_ints(steps) << key::kStrength |
         to_ints(place) | (to_ints(heading) & (key::kTurn - 1));
}

int settle(const Block& shared_block, Columns candidates, int count,
           const Thresholds& shared_thresholds, PointRows to) {
  const Block block = shared_block;
  const Thresholds thresholds = shared_thresholds;
  const auto blend = [&](int i) EDGEFOLD_IN_PLACE {
    for (int k = 0; k < kLanes; k += 2) prefetch<Cache::outer>(to.points + i + k);
    prefetch<Cache::outer>(to.keys + i);
    blend_fit_and_peak(candidates.from(i), thresholds);
  };
  pad<bit(kPixel)>(candidates, count);
  int kept = 0;
  const auto write = [&](int i) EDGEFOLD_IN_PLACE {
    const Columns at = candidates.from(i);
    const Floats steep = load(at[kSteep]), shift = load(at[kShift]), dy = shift * steep,
                 dx = shift - dy;
    const auto [row, column] = row_and_column(load(at.ints(kPixel)));
    const Floats move = floor(shift + 0.5f), nearest_row = row + move * steep,
                 nearest_column = column + move - move * steep;

    Mask passes = first_lanes(count - i) & (load(at[kContrast]) >= load(at[kFloor]));
    // With one side missing, a fit can run off to where there are no pixels to contradict it.
    if (const Mask lopsided = passes & (load(at[kInflation]) > 1.0f); any(lopsided)) {
      const Ints nearest = to_ints(nearest_row * Floats(Block::kStride) + nearest_column);
      passes &=
          ~(lopsided & (block.integers.values
                            ? is_beyond(block.integers, nearest_row, nearest_column, 1)
                            : isnan(gather(block.pixels, select(lopsided, nearest, Ints(0))))));
    }
    const Packer pack(passes);
    const auto place = [](int origin, Floats whole, Floats part) {
      return ((to_ints(whole) + origin) << Point::kFractionBits) +
             xsimd::nearbyint_as_int(part * kPerPixel);
    };
    Points{{place(block.x, column, dx), place(block.y, row, dy), load(at[kDirection]),
            load(at[kWidth])},
           load(at[kContrast]),
           load(at[kPositionStd]),
           load(at[kMisfit]),
           load(at[kCurvature]),
           load(at[kCurvatureStd]),
           load(at[kDirectionSlope]),
           load(at[kShiftSlope]),
           to_ints(steep)}
        .write(pack, to.points + kept);
    pack(to.keys + kept, key_of(at, nearest_row, nearest_column, move != 0.0f));
    if (block.channels > 1) pack(to.lumas + kept, doubtful_luma(at, load(at[kContrast])));
    kept += pack.count();
  };
  staggered(count, blend, write);
  return kept;
}

}  // namespace
}  // namespace edgefold
