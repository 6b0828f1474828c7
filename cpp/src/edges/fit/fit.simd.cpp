// From a candidate's estimate to its cell, and from the cell's chart back to the image.
#include "edges/fit/careful_projection.simd.hpp"
#include "edges/fit/charts.simd.hpp"
#include "edges/fit/neighbours.simd.hpp"
#include "edges/fit/settle.simd.hpp"
#include "edges/fit/subsets.simd.hpp"
#include "edges/tuning.hpp"
#include "simd/gathers.hpp"
#include "simd/staggered.hpp"

namespace edgefold {
namespace {

using namespace candidate;
using namespace tuning;

// The table covers one octant of directions. Transposed filters give a second, turning the patch
// upside down two more, and the other four are the same edges with negative contrast.
struct Folding {
  Floats flip_u, flip_v;  // -1 where that axis is mirrored

  EDGEFOLD_INLINE explicit Folding(Columns at) {
    const Mask steep = load(at[kSteep]) > 0.0f, flipped = load(at[kAngle]) < 0.0f;
    flip_u = choose(flipped & steep, -1, 1);
    flip_v = choose(flipped & ~steep, -1, 1);
  }
};

// Noise alone stays below 1.7 times its variance in 99.9% of patches.
EDGEFOLD_INLINE Floats beyond_noise(Floats variance, Floats noise) {
  return at_least(variance - 1.7f * noise * noise, 0);
}

EDGEFOLD_INLINE Ints lookup_entry(const StepTable& table, const Floats* parameters) {
  Floats entry = 0;
  for (int axis = 0; axis < StepTable::kAxes; ++axis) {
    const Floats bin = (parameters[axis] - table.lowest[axis]) * table.bins_per_unit[axis];
    entry = entry * Floats(table.bins[axis]) + floor(clamp(bin, 0, Floats(table.bins[axis] - 1)));
  }
  return to_ints(entry);
}

// Chooses the window, and leaves the lookup's entry in kCell.
EDGEFOLD_INLINE void locate(const StepTable& table, Columns at) {
  const Floats shift = load(at[kShift]), angle = load(at[kAngle]), flip_u = Folding(at).flip_u;
  const Floats sin = small_sin(angle), cos = small_cos(angle);
  const Floats centre =
      floor(clamp(shift - 0.5f * sin / cos, -kLargestShift, kLargestShift)) + 0.5f;
  const Floats parameters[] = {abs(angle), flip_u * ((shift - centre) * cos - 0.5f * sin),
                               load(at[kWidth]), flip_u * load(at[kCurvature])};
  store(at.ints(kCell), lookup_entry(table, parameters));
  store(at[kCentre], centre);

  constexpr float kStride = Block::kStride;
  const Floats middle =
      select(load(at[kSteep]) > 0.0f, centre * kStride + 0.5f, centre + 0.5f * kStride);
  store(at.ints(kCorner), load(at.ints(kPixel)) + to_ints(middle - 3.5f * (kStride + 1)));
}

EDGEFOLD_INLINE void find_filters(const StepTable& table, Columns at) {
  const Ints cell = gather(table.lookup, at.ints(kCell)) & 255;
  store(at.ints(kCell), cell);
  constexpr int kHalf = sizeof(StepCell::Half);
  const Ints filters = cell * static_cast<int>(sizeof(StepCell)) +
                       select(load(at[kSteep]) > 0.0f, Ints(2 * kHalf), Ints(0));
  const Mask upside_down = load(at[kAngle]) < 0.0f;
  store(at.ints(kUpperFilters), select(upside_down, filters + kHalf, filters));
  store(at.ints(kLowerFilters), select(upside_down, filters, filters + kHalf));
}

template <int kChannels>
EDGEFOLD_INLINE void scale_patches(Columns at) {
  const Floats inverse = 1.0f / load(at[kUnit]);
  store(at[kOffset], nearbyint(-load(at[kLevel]) * inverse));
  for (int k = 0; k < kChannels; ++k) store(at[kFactor + k], load(at[kMix + k]) * inverse);
}

// What can be said of a projection without its charts.
EDGEFOLD_INLINE void triage(Columns at) {
  const Floats unit = load(at[kUnit]), noise = load(at[kNoise]);
  const Floats variance = at_least(load(at[kLeftover]) * unit * unit * (1 / kFreedom), 0);
  const Floats contrast =
      load(at[kStrength]) * unit * Folding(at).flip_u * load(at[kSign]) * (1 / kTypicalNorm);
  // The lookup is less sure on a tight curve and beside missing pixels.
  const Floats leniency = 1.0f + 3.0f * at_most(abs(load(at[kCurvature])), 0.3f) +
                          choose(load(at[kInflation]) > 1.0f, 1, 0);
  const Floats most = kHopelessMisfit * leniency * contrast;
  store(at[kChosen], choose(beyond_noise(variance, noise) < most * abs(most), 1, 0));
  store(at[kResidual], sqrt(variance));
  store(at[kContrast], Floats(0)), store(at[kTrust], Floats(0));
}

// The chart gives the edge where it passes the window's centre. This follows its circle to the
// candidate's scan line, and undoes the folding.
EDGEFOLD_INLINE void unfold(Floats position, Floats angle, Floats curvature, Floats position_slope,
                            Floats angle_slope, Columns at) {
  const Folding folding(at);
  const Floats sin = small_sin(angle), cos = small_cos(angle), secant = 1.0f / cos;
  const Floats v = -0.5f * folding.flip_v, straight = (position - v * sin) * secant;
  Floats along = v * cos - straight * sin;
  along -= clamp(0.5f * curvature * along * along * sin * secant, -0.5f, 0.5f);
  const Floats sag = 0.5f * along * along * secant;

  store(at[kShift], clamp(load(at[kCentre]) + folding.flip_u * (straight + curvature * sag),
                          -kLargestShift, kLargestShift));
  store(at[kAngle],
        folding.flip_u * folding.flip_v * clamp(angle - curvature * along, -1.2f, 1.2f));
  store(at[kCurvature], folding.flip_u * curvature);
  store(at[kShiftSlope], (position_slope - along * angle_slope) * secant + sag);
  store(at[kAngleSlope], folding.flip_v * (angle_slope - along));
}

template <int kChannels>
void project_in(const Block& block, const StepTable& shared_table, Columns candidates, int count) {
  const StepTable table = shared_table;
  const float* const pixels = block.pixels;
  pad<span(kPixel, kCurvature)>(candidates, count);
  for (int i = 0; i < count; i += kLanes) locate(table, candidates.from(i));
  for (int i = 0; i < count; i += kLanes) {
    find_filters(table, candidates.from(i));
    if (!block.integers.values) scale_patches<kChannels>(candidates.from(i));
  }
  CarefulProjection careful;
  for (int i = 0; i < count; i += kLanes) {
    const Columns at = candidates.from(i);
    unsigned failed = block.integers.values ? project_integers(block, table.cells, at)
                                            : project_floats<kChannels>(pixels, table.cells, at);
    if (failed && block.integers.values) scale_patches<kChannels>(at);
    for (; failed; failed &= failed - 1) {
      const int lane = lowest_bit(failed);
      if (i + lane >= count) break;
      block.integers.values ? careful.add_integers(block.integers, table.cells, at.from(lane))
                            : careful.add_floats<kChannels>(pixels, table.cells, at.from(lane));
    }
  }
  careful.flush();
  for (int i = 0; i < count; i += kLanes) triage(candidates.from(i));
}

void project(const Block& block, const StepTable& table, Columns candidates, int count) {
  (block.channels == 1 ? project_in<1> : project_in<3>)(block, table, candidates, count);
}

struct Reading {
  Floats constants[8], chart[StepCell::kOutputs];
  Floats reach;  // how far the patch lies from its cell's centre; 1 at the rim
  Terms terms;
};

EDGEFOLD_INLINE void read_cell(const StepTable& table, Columns at, Reading& reading) {
  const std::int32_t* const cell = at.ints(kCell);
  // Dividing by the dot with the centre takes out the contrast. The patch's norm would do too,
  // but noise inflates that.
  const Floats inverse = 1.0f / load(at[kStrength]);
  load_constants(table.cells, load(cell), reading.constants);
  Floats coordinates[StepCell::kComponents];
  reading.reach = 0;
  for (int k = 0; k < StepCell::kComponents; ++k) {
    coordinates[k] = clamp(load(at[kStrength + 1 + k]) * inverse * reading.constants[k],
                           -StepCell::kFarthest, StepCell::kFarthest);
    reading.reach = max(reading.reach, abs(coordinates[k]));
  }
  reading.terms.set(coordinates);
}

EDGEFOLD_INLINE void complete_fit(const Reading& reading, float caution, Columns at) {
  const auto& [constants, chart, reach, terms] = reading;
  const Floats unit = load(at[kUnit]), strength = unit * abs(load(at[kStrength])),
               inflation = load(at[kInflation]), noise = load(at[kNoise]);
  const Floats contrast = strength * at_least(chart[StepCell::kGain], 0.2f),
               inverse = 1.0f / contrast;

  // The manifold curves away from its cell by kFloor, which is no fault of the patch.
  const Floats variance = load(at[kLeftover]) * unit * unit * (1 / kFreedom);
  const Floats gap = strength * chart[StepCell::kFloor], known = gap * gap * (1 / kFreedom);
  const Floats slack = kCurvedSlack * chart[StepCell::kCurvature] * contrast;
  const Floats unexplained = variance - 2.0f * known - slack * slack;
  const Floats disturbance = at_most(
      inflation * at_least(sqrt(at_least(unexplained, noise * noise)) * inverse,
                           kChartError *
                               (inflation + kCurvedChartError * abs(chart[StepCell::kCurvature]))),
      1);
  const Floats shift_std = disturbance * clamp(chart[StepCell::kPositionNoise], 0.4f, 8);
  const Floats curvature_std = disturbance * constants[StepCell::kCurvatureNoise];

  const Floats own = clamp(chart[StepCell::kCurvature], -0.5f, 0.5f);
  const Floats doubt = kCurvatureSignificance * curvature_std / own;
  const Floats change = -own * at_most(doubt * doubt, 1);
  // The slopes are those of a complete window.
  const Floats complete = choose(inflation == 1.0f, 1, 0);
  const Floats position_slope = complete * constants[StepCell::kPositionSlope];
  const Floats angle_slope = complete * constants[StepCell::kAngleSlope];
  unfold(chart[StepCell::kPosition] + position_slope * change,
         clamp(chart[StepCell::kAngle] + angle_slope * change, -1.2f, 1.2f), own + change,
         position_slope, angle_slope, at);

  const Floats misfit = sqrt(beyond_noise(unexplained, noise)) * inverse;
  const Floats good =
      clamp((kUntrustedMisfit - misfit) * (1 / (kUntrustedMisfit - kTrustedMisfit)), 0, 1);
  store(at[kTrust],
        select(abs(load(at[kShift])) < kLargestShift, good * clamp(3.0f - reach, 0, 1), Floats(0)));
  store(at[kWidth], clamp(chart[StepCell::kWidth], kSharpestWidth, 2 * kWidestWidth));
  store(at[kContrast], contrast);
  store(at[kResidual], sqrt(at_least(variance - known, 0)));
  store(at[kShiftStd], shift_std);
  store(at[kCurvatureStd], curvature_std);
  store(at[kChosen], choose((reach + caution * (shift_std + inflation - 1.0f) > 1.0f) |
                                ((inflation > 1.0f) & (good < 1.0f)),
                            1, 0));
}

void read_charts(const StepTable& table, float caution, Columns candidates, int count) {
  Reading readings[4];  // at least one for each stage
  const auto reading = [&](unsigned i) -> Reading& { return readings[i / kLanes % 4]; };
  staggered(
      count, [&](int i) EDGEFOLD_IN_PLACE { read_cell(table, candidates.from(i), reading(i)); },
      [&](int i) EDGEFOLD_IN_PLACE {
        evaluate_charts(table, candidates.ints(kCell) + i, reading(i).terms, reading(i).chart);
      },
      [&](int i) EDGEFOLD_IN_PLACE { complete_fit(reading(i), caution, candidates.from(i)); });
}

}  // namespace

template <>
const FitKernels& kernel_table<FitKernels, kIsa>() {
  constexpr auto kOwn = bit(kShift) - 1, kFit = span(kShift, kAngleSlope);
  static constexpr FitKernels table{
      project,     {take_chosen<kOwn | bit(kAngle) | span(kCell, kInflation)>, return_chosen<kFit>},
      read_charts, {take_chosen<kOwn | span(kShift, kCurvature)>, return_chosen<kFit>},
      separate,    settle};
  return table;
}

}  // namespace edgefold
