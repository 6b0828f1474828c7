// A block is smoothed into a plane that stays in the L2 cache. One pass over that lists the crests,
// and a second, with a crest in each lane, turns them into keys.
#include "ridges/crest_kernels.hpp"
#include "ridges/tuning.hpp"
#include "simd/gathers.hpp"
#include "simd/packer.hpp"

namespace edgefold {
namespace {

using namespace ridges;

constexpr int kStride = Block::kStride, kReach = CrestBlock::kReach;

// [1 4 6 4 1] / 16 both ways.
EDGEFOLD_INLINE void smooth_row(const float* from, std::ptrdiff_t stride, int columns, float* to) {
  const auto sum = [](const float* at, std::ptrdiff_t step) EDGEFOLD_IN_PLACE {
    return fma(Floats(6), load(at),
               fma(Floats(4), load(at - step) + load(at + step),
                   load(at - 2 * step) + load(at + 2 * step)));
  };
  alignas(64) float memory[kStride + kMaxLanes];
  float* const sums = memory + 2 * kMaxLanes;
  store(sums - 2 * kLanes, Floats(0));
  int x = kLanes < 8 ? -8 : -kLanes;
  for (; x < columns + kReach + 2; x += kLanes) {
    prefetch(from + x + 4 * stride);
    store(sums + x, sum(from + x, stride));
  }
  store(sums + x, Floats(0));
  for (x = -kLanes; x < columns + kReach; x += kLanes)
    store(to + x, sum(sums + x, 1) * (1.0f / 256));
}

// The smoothed image along one scan axis.
struct Section {
  Floats bend, prominence;  // the second is negative for a trough
  Mask is_crest;

  EDGEFOLD_INLINE Section(const float* at, std::ptrdiff_t step, Floats above, Floats below) {
    const Floats own = load(at), rise = own - load(at - step), fall = own - load(at + step);
    const Floats a = load(at - 2 * step), b = load(at - 3 * step), c = load(at + 2 * step),
                 d = load(at + 3 * step);
    const Floats peak = own - at_least(at_most(b, a), at_most(d, c)),
                 trough = own - at_most(at_least(b, a), at_least(d, c));
    const Mask is_peak = (rise > 0.0f) & (fall >= 0.0f) & (peak > above);
    is_crest = is_peak | ((rise < 0.0f) & (fall <= 0.0f) & (trough < below));
    bend = abs(rise + fall), prominence = select(is_peak, peak, trough);
  }
};

// Appends a row's crests, as keys with only their place and steepness.
EDGEFOLD_INLINE int list_row(const float* smooth, int row, int columns, Floats above, Floats below,
                             int count, float* prominences, std::int32_t* keys) {
  Ints place = (to_ints(lane_numbers()) << key::kColumn) + (row << key::kRow);
  for (int x = 0; x < columns; x += kLanes, place += kLanes << key::kColumn) {
    const Section across(smooth + x, 1, above, below), down(smooth + x, kStride, above, below);
    const Mask steep = across.is_crest & (across.bend >= tuning::kLeastShareOfBend * down.bend),
               level = down.is_crest & (down.bend >= tuning::kLeastShareOfBend * across.bend);
    const Packer pack(steep | level);
    pack(keys + count, select(steep, place + (1 << key::kSteep), place));
    pack(prominences + count, select(steep, across.prominence, down.prominence));
    count += pack.count();
  }
  while (count > 0 && (keys[count - 1] & 0xffff) >> key::kColumn >= columns) --count;
  return count;
}

int describe(const CrestBlock& block, const float* smooth, const float* prominences, int count,
             std::int32_t* keys) {
  int kept = 0;
  for (int i = 0; i < count; i += kLanes) {
    const Mask real = first_lanes(count - i);
    const Ints place = select(real, load(keys + i), Ints(0)), row = place >> key::kRow,
               column = (place & 0xffff) >> key::kColumn;
    Floats near[3][4];
    gather_four<3>(smooth - kStride - 1, Indices(row * kStride + column).of, near[0], kStride);
    const Floats own = near[1][1], prominence = load(prominences + i);

    const Ints cell = ((row + block.cell_top) >> CrestBlock::kCellBits) * CrestBlock::kCellStride +
                      ((column + block.cell_left) >> CrestBlock::kCellBits);
    const Floats growth = at_least(block.growth[0] + block.growth[1] * own, 1),
                 rounding = 1e-6f * own;  // to float, with a margin
    const Floats variance =
        at_least(block.variance * growth * gather(block.factors, cell) + rounding * rounding,
                 block.least_variance);
    const Floats sigmas = sqrt(prominence * prominence / variance);

    // Minus the Hessian, as it would be for a bright line.
    const Mask dark = prominence < 0.0f, steep = to_mask((place & 1 << key::kSteep) != 0);
    const Floats sign = choose(dark, -1, 1);
    const Floats xx = sign * (2.0f * own - near[1][0] - near[1][2]),
                 yy = sign * (2.0f * own - near[0][1] - near[2][1]),
                 xy = 0.25f * sign * (near[0][2] + near[2][0] - near[0][0] - near[2][2]);
    const Floats mean = 0.5f * (xx + yy), half = 0.5f * (xx - yy),
                 radius = sqrt(half * half + xy * xy);
    const Floats turn =
        small_atan(clamp(xy / (abs(half) + radius), -1, 1)) * (key::kTurn / (2 * kPi));
    const Ints heading = nearbyint_as_int(select(half > 0.0f, -turn, turn + key::kTurn / 4.0f));

    const Floats slope = 0.5f * select(steep, near[2][1] - near[0][1], near[1][2] - near[1][0]);
    const Mask is_linear = (mean - radius < tuning::kRoundest * (mean + radius)) &
                           (abs(slope) < tuning::kSteepest * abs(prominence));
    const Floats strength =
        select(is_linear,
               clamp((sigmas - tuning::kIdleProminence) * (kFullStrength / tuning::kMostEvidence),
                     0, kFullStrength),
               Floats(0));

    constexpr int kOrigin = key::kOffset << key::kRow | key::kOffset << key::kColumn;
    const Packer pack(real & (radius >= 0.0f) & (sigmas > tuning::kLeastProminence));
    pack(keys + kept, (place + kOrigin) | (heading & (site::kDark - 1)) |
                          select(dark, Ints(site::kDark), Ints(0)) |
                          nearbyint_as_int(strength) << key::kStrength);
    kept += pack.count();
  }
  return kept;
}

int find(const CrestBlock& shared, float* memory, float* prominences, std::int32_t* keys) {
  const CrestBlock block = shared;
  float* const smooth = memory + kReach * kStride + kMaxLanes;
  const Floats least =
      tuning::kLeastProminence * sqrt(at_least(block.variance, block.least_variance));
  const Floats above = block.bright ? least : Floats(INFINITY),
               below = block.dark ? -least : Floats(-INFINITY);
  int count = 0;
  for (int y = -kReach; y < block.rows + kReach; ++y) {
    smooth_row(block.pixels + y * block.stride, block.stride, block.columns, smooth + y * kStride);
    if (const int row = y - kReach; row >= 0)
      count = list_row(smooth + row * kStride, row, block.columns, above, below, count, prominences,
                       keys);
  }
  return describe(block, smooth, prominences, count, keys);
}

}  // namespace

template <>
const CrestKernels& kernel_table<CrestKernels, kIsa>() {
  static constexpr CrestKernels table{find};
  return table;
}

}  // namespace edgefold
