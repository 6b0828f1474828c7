// Where a window holds one Gaussian step and noise, the small cells of that manifold and their own
// charts reach the Cramer-Rao bound.
#pragma once

#include "edges/fit/charts.simd.hpp"
#include "edges/fit/fits.hpp"
#include "edges/fit/projection.simd.hpp"
#include "simd/packer.hpp"
#include "simd/staggered.hpp"

namespace edgefold {
namespace {

using namespace tuning;

EDGEFOLD_INLINE Ints clean_cell_of(const CleanCells& table, const Floats* parameters) {
  Floats entry = 0;
  for (int axis = 0; axis < CleanCells::kAxes; ++axis) {
    const Floats bin = (parameters[axis] - table.lowest[axis]) * table.bins_per_unit[axis];
    entry = entry * Floats(table.bins[axis]) + floor(clamp(bin, 0, Floats(table.bins[axis] - 1)));
  }
  return gather(table.lookup, to_ints(entry)) & 255;
}

// A circle, where it crosses the peak's scan line.
struct Crossing {
  Floats shift, angle, curvature, shift_slope, angle_slope;

  // The chart gives it where it passes the window's centre. This follows it, and unfolds it.
  EDGEFOLD_INLINE Crossing(const Folding& folding, Floats position, Floats tilt, Floats bend,
                           Floats position_slope, Floats tilt_slope) {
    const Floats sin = small_sin(tilt), cos = small_cos(tilt), secant = 1.0f / cos;
    const Floats straight = (position + 0.5f * sin) * secant;
    Floats along = -0.5f * cos - straight * sin;
    along -= clamp(0.5f * bend * along * along * sin * secant, -0.5f, 0.5f);
    const Floats sag = 0.5f * along * along * secant;
    shift = folding.flip_u *
            clamp(folding.centre + straight + bend * sag, -kLargestShift, kLargestShift);
    angle =
        folding.flip_u * folding.flip_v * clamp(tilt - bend * along, -kLargestAngle, kLargestAngle);
    curvature = folding.flip_u * bend;
    shift_slope = (position_slope - along * tilt_slope) * secant + sag;
    angle_slope = folding.flip_v * (tilt_slope - along);
  }
};

// A vector of a batch's rows, in rising order. In a clean image they are mostly all of them in
// turn.
struct Picks {
  Indices at;
  bool in_turn;

  Picks() = default;
  EDGEFOLD_INLINE explicit Picks(const std::int32_t* rows)
      : at(load(rows)), in_turn(all(load(rows) == to_ints(lane_numbers()) + rows[0])) {}

  template <class T>
  EDGEFOLD_INLINE auto from(const T* column) const {
    return in_turn ? load(column + at.of[0]) : gather(column, at.of);
  }
  EDGEFOLD_INLINE void put(float* column, Mask lanes, Floats values) const {
    in_turn ? store(column + at.of[0], select(lanes, values, load(column + at.of[0])))
            : scatter(column, at.of, static_cast<unsigned>(lanes.mask()), values);
  }
};

// A vector of hopefuls on its way through the steps below.
template <int kChannels>
struct CleanSteps {
  Picks peak;
  Indices cell;
  Folding folding;
  Windows<kChannels> windows;
  Projection<kStepFilters> projection;
  Floats constants[8], chart[CleanCell::kOutputs];
  Floats norm;   // of the projection. Unlike the patch's own, noise does not inflate it.
  Floats reach;  // how far the patch lies from its cell's centre; 1 at the rim
  Floats sign, noise;
  Mask is_elsewhere;  // whether the fit's own parameters belong to another cell

  EDGEFOLD_INLINE void locate(const CleanCells& table, const Peaks& peaks, const Hopefuls& hopefuls,
                              int i) {
    peak = Picks(hopefuls.peak + i);
    const Floats angle = load(hopefuls.angle + i), cos = small_cos(angle);
    folding =
        Folding(peak.from(peaks.steep) > 0.0f, load(hopefuls.shift + i), small_sin(angle) / cos);
    const Floats parameters[] = {abs(angle), folding.offset * cos, load(hopefuls.width + i),
                                 folding.flip_u * load(hopefuls.curvature + i)};
    cell = Indices(clean_cell_of(table, parameters));
    Floats mix[kChannels];
    for (int k = 0; k < kChannels; ++k) mix[k] = peak.from(peaks.mix[k]);
    windows.template place<kStepFilters, 10>(folding, peak.from(peaks.pixel),
                                             load(cell.of) * static_cast<int>(sizeof(CleanCell)),
                                             peak.from(peaks.contrast), mix);
    sign = folding.flip_u * peak.from(peaks.slope), noise = peak.from(peaks.noise);
  }

  EDGEFOLD_INLINE void read_chart(const CleanCells& table) {
    load_constants(table.cells, load(cell.of), constants);
    norm = sqrt(projection.step_energy());
    const Floats inverse = copysign(1.0f / norm, sign);
    Floats coordinates[kStepComponents];
    reach = 0;
    for (int k = 0; k < kStepComponents; ++k) {
      coordinates[k] = clamp(projection.dots[1 + k] * inverse * constants[k], -CleanCell::kFarthest,
                             CleanCell::kFarthest);
      reach = max(reach, abs(coordinates[k]));
    }
    Terms terms;
    terms.set(coordinates);
    evaluate_charts(table, cell.of, terms, chart);
    const Floats parameters[] = {abs(chart[CleanCell::kAngle]), chart[CleanCell::kPosition],
                                 chart[CleanCell::kWidth], chart[CleanCell::kCurvature]};
    is_elsewhere = to_mask(clean_cell_of(table, parameters) != load(cell.of));
  }

  // Returns how many it has listed from `again` on.
  EDGEFOLD_INLINE int write(float pixel_over_noise, Mask real, bool last, Hopefuls& hopefuls,
                            int again, Fits& fits) const {
    const Floats strength = projection.unit * norm, inflation = projection.completeness.inflation;
    const Floats contrast = strength * at_least(chart[CleanCell::kGain], 0.2f),
                 inverse = 1.0f / contrast;
    // The manifold curves away from its cell by kFloor, which is no fault of the patch.
    const Floats gap = strength * chart[CleanCell::kFloor],
                 known = gap * gap * (1.0f / (kWindowPixels - kUnknowns));
    const Floats variance = at_least(projection.variance() - known, 0),
                 slack = kCurvedSlack * chart[CleanCell::kCurvature] * contrast,
                 pixel_noise = pixel_over_noise * noise;
    // A curve's slack lets the cell keep its say, but is still a cause of doubt.
    const Floats excess = at_least(variance - known - kNoiseAlone * pixel_noise * pixel_noise, 0),
                 misfit = sqrt(at_least(excess - slack * slack, 0)) * inverse;

    const Floats disturbance =
        inflation *
        at_least((noise + sqrt(excess) * kMisfitHarm) * inverse,
                 kChartError * (inflation + kCurvedChartError * abs(chart[CleanCell::kCurvature])));
    const Floats position_std = disturbance * clamp(chart[CleanCell::kPositionNoise], 0.4f, 40),
                 curvature_std = disturbance * constants[CleanCell::kCurvatureNoise];

    // A curvature that noise could have made counts for little. The slopes are a whole window's.
    const Floats own = clamp(chart[CleanCell::kCurvature], -0.5f, 0.5f),
                 doubt = kCurvatureSignificance * curvature_std / own,
                 change = -own * at_most(doubt * doubt, 1);
    const Mask whole = projection.completeness.pixels == Floats(kWindowPixels);
    const Floats position_slope = select(whole, constants[CleanCell::kPositionSlope], Floats(0)),
                 angle_slope = select(whole, constants[CleanCell::kAngleSlope], Floats(0));
    const Crossing crossing(
        folding, chart[CleanCell::kPosition] + position_slope * change,
        clamp(chart[CleanCell::kAngle] + angle_slope * change, -kLargestAngle, kLargestAngle),
        own + change, position_slope, angle_slope);
    const Floats width = clamp(chart[CleanCell::kWidth], kSharpestWidth, 2 * kWidestWidth);

    real &= projection.dots[0] * sign > 0.0f;
    const Mask strayed = Mask(!last) & real & (misfit < 2 * kUncleanMisfit * inflation) &
                         (is_elsewhere | (~whole & (misfit > kCleanMisfit)));
    const Packer pack(strayed);
    pack(hopefuls.peak + again, load(peak.at.of));
    pack(hopefuls.shift + again, crossing.shift);
    pack(hopefuls.angle + again, crossing.angle);
    pack(hopefuls.width + again, width);
    pack(hopefuls.curvature + again, crossing.curvature);

    const Floats weight =
        clamp((kUncleanMisfit - misfit) * (1 / (kUncleanMisfit - kCleanMisfit)), 0, 1) *
        clamp(3.0f - reach, 0, 1);
    const Mask moved = real & ~strayed & (weight > 0.0f);
    const auto move = [&](float* column, Floats value) EDGEFOLD_IN_PLACE {
      const Floats old = peak.from(column);
      peak.put(column, moved, fma(weight, value - old, old));
    };
    if (any(moved)) {
      move(fits.shift, crossing.shift), move(fits.angle, crossing.angle);
      move(fits.width, width), move(fits.contrast, contrast);
      move(fits.curvature, crossing.curvature), move(fits.residual, sqrt(variance));
      move(fits.position_std, position_std);
      // By precision. The chain may then move the point no farther than this cell alone would let
      // it.
      peak.put(fits.curvature_std, moved,
               curvature_std /
                   (weight + (1.0f - weight) * curvature_std / peak.from(fits.curvature_std)));
      move(fits.shift_slope, crossing.shift_slope), move(fits.angle_slope, crossing.angle_slope);
    }
    return pack.count();
  }
};

template <int kChannels>
int polish_in(const Block& shared_block, const CleanCells& shared_table,
              const Thresholds& thresholds, const Peaks& peaks, Hopefuls& hopefuls, int count,
              bool last, Fits& fits) {
  const Block block = shared_block;
  const CleanCells table = shared_table;
  const float pixel_over_noise = thresholds.surroundings.pixel_over_noise;
  repeat_last(count, hopefuls.peak);
  for (float* column : {hopefuls.shift, hopefuls.angle, hopefuls.width, hopefuls.curvature})
    repeat_last(count, column);
  InFlight<CleanSteps<kChannels>> steps;
  int again = 0;
  staggered(
      count, [&](int i) EDGEFOLD_IN_PLACE { steps[i].locate(table, peaks, hopefuls, i); },
      [&](int i) EDGEFOLD_IN_PLACE {
        project(block, table.cells, kCleanPrior, steps[i].windows, count - i, steps[i].projection);
      },
      [&](int i) EDGEFOLD_IN_PLACE { steps[i].read_chart(table); },
      [&](int i) EDGEFOLD_IN_PLACE {
        again +=
            steps[i].write(pixel_over_noise, first_lanes(count - i), last, hopefuls, again, fits);
      });
  return again;
}

}  // namespace
}  // namespace edgefold
