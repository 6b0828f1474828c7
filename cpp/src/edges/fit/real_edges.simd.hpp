// Every peak's window on its cell of the manifold of real edges, and the chart of all those cells.
#pragma once

#include "edges/fit/fits.hpp"
#include "edges/fit/projection.simd.hpp"
#include "simd/packer.hpp"
#include "simd/staggered.hpp"

namespace edgefold {
namespace {

using namespace tuning;

EDGEFOLD_INLINE Ints real_cell_of(const Folding& folding, Floats tangent, Floats width) {
  const auto bin = [](Floats share, int bins) EDGEFOLD_IN_PLACE {
    return floor(clamp(share * Floats(bins), 0, Floats(bins - 1)));
  };
  Floats cell = (bin(abs(tangent), RealCells::kAngles) * Floats(RealCells::kOffsets) +
                 bin(folding.offset + 0.5f, RealCells::kOffsets)) *
                Floats(RealCells::kWidths);
  for (const float bound : RealCells::kWidthBounds) cell += choose(width > bound, 1, 0);
  return to_ints(cell * Floats(sizeof(RealCells::filters[0])));
}

// Calls use(k, sum) for each of the layer's outputs in turn.
template <class Layer, class Use>
EDGEFOLD_INLINE void apply(const Layer& layer, const Ints* pairs, Use use) {
  // As many sums at once as there are registers for.
  constexpr int kAtOnce = Layer::kOutputs % 8 ? Layer::kOutputs : kLanes == 16 ? 16 : 8;
  static_assert(Layer::kOutputs % kAtOnce == 0);
  EDGEFOLD_UNROLL(1)
  for (int first = 0; first < Layer::kOutputs; first += kAtOnce) {
    Ints sums[kAtOnce];
    EDGEFOLD_UNROLL(24)
    for (int k = 0; k < kAtOnce; ++k) sums[k] = layer.biases[first + k];
    // Unrolled, the network would overflow the cache of decoded instructions.
    EDGEFOLD_UNROLL(2)
    for (int i = 0; i < Layer::kInputs / 2; ++i) {
      EDGEFOLD_UNROLL(24)
      for (int k = 0; k < kAtOnce; ++k)
        sums[k] = add_products_of_pairs(sums[k], pairs[i], layer.weights[i][first + k]);
    }
    EDGEFOLD_UNROLL(24)
    for (int k = 0; k < kAtOnce; ++k) use(first + k, sums[k]);
  }
}

template <class Layer>
EDGEFOLD_INLINE void apply_hidden(const Layer& layer, const Ints* from, Ints* to) {
  Ints last = 0;
  apply(layer, from, [&](int k, Ints sum) EDGEFOLD_IN_PLACE {
    sum >>= Layer::kSumBits - RealCells::kHiddenBits;
    if (k % 2) to[k / 2] = rectified_shorts(pair_up(last, sum));
    last = sum;
  });
}

EDGEFOLD_APART void evaluate_network(const RealCells& cells, const Ints* inputs, Floats* outputs) {
  Ints first[RealCells::kHidden[0] / 2], second[RealCells::kHidden[1] / 2];
  apply_hidden(cells.first, inputs, first);
  apply_hidden(cells.second, first, second);
  apply(cells.last, second, [&](int k, Ints sum) EDGEFOLD_IN_PLACE {
    outputs[k] = to_floats(sum) * (1.0f / (1 << cells.last.kSumBits));
  });
}

// A vector of peaks on its way through the steps below.
template <int kChannels>
struct RealEdges {
  Folding folding;
  Windows<kChannels> windows;
  Projection<RealCells::kFilters> projection;
  Ints inputs[RealCells::kInputs / 2];
  Floats outputs[RealCells::kOutputs];

  EDGEFOLD_INLINE void locate(const Peaks& peaks, int i) {
    const Floats tangent = load(peaks.tangent + i);
    folding = Folding(load(peaks.steep + i) > 0.0f, load(peaks.shift + i), tangent);
    Floats mix[kChannels];
    for (int k = 0; k < kChannels; ++k) mix[k] = load(peaks.mix[k] + i);
    windows.template place<RealCells::kFilters, 8>(
        folding, load(peaks.pixel + i), real_cell_of(folding, tangent, load(peaks.width + i)),
        load(peaks.contrast + i), mix);
  }

  // Dividing by the patch's norm takes out the contrast, and its sign the polarity.
  EDGEFOLD_INLINE void normalise(const Peaks& peaks, int i) {
    const Floats slope = load(peaks.slope + i), energy = at_least(projection.energy, 1e-20f);
    constexpr float kOne = 1 << RealCells::kInputBits;
    const Floats inverse = copysign(kOne * rough_inverse_root(energy), slope * folding.flip_u),
                 per_value = inverse * inverse_of_power(projection.unit);
    Floats values[RealCells::kInputs];
    for (int k = 0; k < RealCells::kFilters; ++k) values[k] = projection.dots[k] * inverse;
    values[RealCells::kTangent] = kOne * abs(load(peaks.tangent + i));
    values[RealCells::kOffset] = kOne * folding.offset;
    values[RealCells::kShift] = kOne * folding.flip_u * load(peaks.shift + i);
    values[RealCells::kWidth] = kOne * rough_root(load(peaks.width + i));
    values[RealCells::kSlope] = at_most(abs(slope * per_value), kOne);
    values[RealCells::kLeftover] = rough_root(
        rough_root(at_least(energy - projection.step_energy(), 0)) * abs(inverse) * kOne);
    for (int k = 0; k < Peaks::kFlanks; ++k) {
      const Floats flank = select(folding.flip_u > 0.0f, load(peaks.flanks[k] + i),
                                  load(peaks.flanks[Peaks::kFlanks - 1 - k] + i));
      values[RealCells::kFlanks + k] = clamp(flank * per_value, -kOne / 2, kOne / 2);
    }
    EDGEFOLD_UNROLL(12)
    for (int k = 0; k < RealCells::kInputs; k += 2)
      inputs[k / 2] = pair_up(nearbyint_as_int(values[k]), nearbyint_as_int(values[k + 1]));
  }

  // Returns the lanes that could be lone steps, and are clear enough to gain by that.
  EDGEFOLD_INLINE Mask write(const Peaks& peaks, float pixel_over_noise, int i, Fits& fits) const {
    const auto factor = [&](RealCells::Output output)
                            EDGEFOLD_IN_PLACE { return quick_exp2(clamp(outputs[output], -8, 2)); };
    const Floats shift = load(peaks.shift + i) + folding.flip_u * outputs[RealCells::kToShift],
                 angle = small_atan(load(peaks.tangent + i)) +
                         folding.flip_u * folding.flip_v * outputs[RealCells::kToAngle];
    const Floats contrast = load(peaks.contrast + i) * factor(RealCells::kToContrast),
                 curvature = clamp(outputs[RealCells::kCurvature], -0.5f, 0.5f),
                 variance = projection.variance(), inflation = projection.completeness.inflation;
    store(fits.shift + i, clamp(shift, -kLargestShift, kLargestShift));
    store(fits.angle + i, clamp(angle, -kLargestAngle, kLargestAngle));
    store(fits.width + i,
          at_least(load(peaks.width + i) * factor(RealCells::kToWidth), kSharpestWidth));
    store(fits.contrast + i, contrast);
    store(fits.curvature + i, folding.flip_u * curvature);
    store(fits.residual + i, rough_root(variance));
    store(fits.position_std + i, inflation * factor(RealCells::kDoubt));
    store(fits.curvature_std + i, Floats(1));  // which leaves it to the chain
    store(fits.shift_slope + i, Floats(0)), store(fits.angle_slope + i, Floats(0));
    store(fits.reality + i, outputs[RealCells::kReality]);

    const Floats noise = pixel_over_noise * load(peaks.noise + i),
                 gap = (kRealCellGap + kCurvedGap * abs(curvature)) * contrast;
    // Thin lines and texture have narrower peaks than any step.
    const Floats width = at_least(load(peaks.width + i), RealCells::kWidthBounds[0]);
    return ((variance - kNoiseAlone * noise * noise) * width * width < gap * gap) &
           (load(peaks.significance + i) > kStrongSignificance);
  }
};

template <int kChannels>
int measure_in(const Block& shared_block, const RealCells& cells, const Thresholds& thresholds,
               const Peaks& peaks, int count, Fits& fits, Hopefuls& hopefuls) {
  const Block block = shared_block;
  const float pixel_over_noise = thresholds.surroundings.pixel_over_noise;
  InFlight<RealEdges<kChannels>> edges;
  int listed = 0;
  staggered(
      count, [&](int i) EDGEFOLD_IN_PLACE { edges[i].locate(peaks, i); },
      [&](int i) EDGEFOLD_IN_PLACE {
        project(block, cells.filters, kRealPrior, edges[i].windows, count - i, edges[i].projection);
      },
      [&](int i) EDGEFOLD_IN_PLACE { edges[i].normalise(peaks, i); },
      [&](int i) EDGEFOLD_IN_PLACE { evaluate_network(cells, edges[i].inputs, edges[i].outputs); },
      [&](int i) EDGEFOLD_IN_PLACE {
        const Packer pack(first_lanes(count - i) &
                          edges[i].write(peaks, pixel_over_noise, i, fits));
        pack.count_from(hopefuls.peak + listed, i);
        pack(hopefuls.shift + listed, load(fits.shift + i));
        pack(hopefuls.angle + listed, load(fits.angle + i));
        pack(hopefuls.width + listed, load(fits.width + i));
        pack(hopefuls.curvature + listed, load(fits.curvature + i));
        listed += pack.count();
      });
  return listed;
}

}  // namespace
}  // namespace edgefold
