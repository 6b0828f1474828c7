// What the gradient alone says of each peak. Each of three passes drops some before the next.
#pragma once

#include "edges/candidates/peaks.hpp"
#include "edges/candidates/stored_units.simd.hpp"
#include "edges/candidates/surroundings.simd.hpp"
#include "edges/tuning.hpp"
#include "image/pixel_kernels.hpp"
#include "simd/packer.hpp"
#include "simd/staggered.hpp"

namespace edgefold {
namespace {

using namespace tuning;

constexpr float kRootTwoPi = 2.5066283f;

// Half of log(high / low), good to 2e-4 for ratios from 0.5 to 10.
EDGEFOLD_INLINE Floats half_log_ratio(Floats high, Floats root_high, Floats low) {
  const Floats sum = root_high + rough_root(low), z = rough_ratio(high - low, sum * sum),
               square = z * z;
  return z * (2.0f + square * (2.0f / 3 + square * (0.392f + square * 0.395f)));
}

// The 3 x 3 neighbourhood of a vector of pixels.
struct Around {
  Floats values[3][4];

  EDGEFOLD_INLINE void read(const float* plane, const std::int32_t* centre) {
    gather_four<3>(plane - Block::kStride - 1, centre, values[0], Block::kStride);
  }
  EDGEFOLD_INLINE Floats at(int x, int y) const { return values[y + 1][x + 1]; }
};

// Many maxima are too faint or too sharp, and their three energies show it: the parabola's bend is
// at least `narrowness`.
EDGEFOLD_INLINE int drop_faint(const Block& block, const Thresholds& thresholds, Maxima& maxima,
                               int count) {
  // What a step of light is in stored units is not known yet.
  const Surroundings& surroundings = thresholds.surroundings;
  const float least =
      thresholds.codes > 0 ? 0 : 2 * kPeakContrastMargin * surroundings.least_floor / kRootTwoPi;
  const float width = kPeakWidthMargin * thresholds.least_width,
              spread = width > 0 ? kGradientVariance + width * width : 0;
  int kept = 0;
  repeat_last(count, maxima.pixel);
  for (int i = 0; i < count; i += kLanes) {
    Around energy;
    energy.read(block.energy, maxima.pixel + i);
    const Floats height = energy.at(0, 0);
    const Floats before = select(is_odd(height), energy.at(0, -1), energy.at(-1, 0)),
                 after = select(is_odd(height), energy.at(0, 1), energy.at(1, 0)),
                 narrowness = height - 0.5f * (before + after);
    // The sharpest edge's gradient has a variance of 1.42, and a peak between pixels hides a third.
    const Mask faint = height * height < least * least * at_most(narrowness, height * (1 / 1.95f));
    const Packer pack(first_lanes(count - i) & ~(faint | (narrowness * spread > height)));
    pack(maxima.pixel + kept, load(maxima.pixel + i));
    pack(maxima.before + kept, before);
    pack(maxima.height + kept, height);
    pack(maxima.after + kept, after);
    kept += pack.count();
  }
  return kept;
}

// A candidate sees a block's planes as one, mixed along the colour of its own edge.
template <int kChannels>
struct Mix {
  Floats weights[kChannels];
};

// The unit colour in which the image changes most, turned so that its luma is not negative.
EDGEFOLD_INLINE Mix<3> edge_colour(const Floats* gu, const Floats* gv) {
  Floats uu = 0, uv = 0;  // the row of the structure tensor for the scan axis
  for (int k = 0; k < 3; ++k) uu += gu[k] * gu[k], uv += gu[k] * gv[k];
  const Floats tangent = rough_ratio(uv, uu);
  Mix<3> mix;
  Floats norm = 0, luma = 0;
  for (int k = 0; k < 3; ++k) {
    mix.weights[k] = gu[k] + tangent * gv[k];
    norm += mix.weights[k] * mix.weights[k];
    luma += mix.weights[k] * kOpponentLuma[k];
  }
  const Floats factor = choose(luma < 0.0f, -1, 1) * rough_inverse_root(norm);
  for (Floats& weight : mix.weights) weight *= factor;
  return mix;
}

// The smoothed image at a vector of maxima, in the units of the planes.
template <int kChannels>
struct Gradient {
  Mix<kChannels> mix;
  Floats level[kChannels], slope, tangent;
  Floats norm, bend, lean;  // a step's gradient is a Gaussian, whose logarithm is a parabola

  EDGEFOLD_INLINE void read(const Block& block, const Maxima& maxima, int i) {
    const Floats height = load(maxima.height + i), root = rough_root(height);
    const Floats rise =
                     half_log_ratio(height, root, at_least(load(maxima.before + i), 0.1f * height)),
                 fall =
                     half_log_ratio(height, root, at_least(load(maxima.after + i), 0.1f * height));
    norm = 0.5f * root, bend = at_least(rise + fall, 1e-6f), lean = rise - fall;

    Floats gu[kChannels], gv[kChannels];
    for (int k = 0; k < kChannels; ++k) {
      Around smooth;
      smooth.read(block.smooth + k * Block::kPlane, maxima.pixel + i);
      const Floats gx = smooth.at(1, 0) - smooth.at(-1, 0), gy = smooth.at(0, 1) - smooth.at(0, -1);
      gu[k] = select(is_odd(height), gy, gx), gv[k] = select(is_odd(height), gx, gy);
      level[k] = smooth.at(0, 0);
    }
    mix.weights[0] = 1;
    if constexpr (kChannels > 1) {
      mix = edge_colour(gu, gv);
      gu[0] *= mix.weights[0], gv[0] *= mix.weights[0];
      for (int k = 1; k < 3; ++k) gu[0] += mix.weights[k] * gu[k], gv[0] += mix.weights[k] * gv[k];
    }
    slope = 0.5f * gu[0], tangent = clamp(gv[0] / gu[0], -1, 1);
  }
};

// The lone step that would give each gradient, as yet in the units of the planes. Its significance
// is as yet that of its narrowness.
template <int kChannels>
EDGEFOLD_INLINE int measure_steps(const Block& block, const Thresholds& thresholds, Maxima& maxima,
                                  int count, Peaks& peaks) {
  const Surroundings& surroundings = thresholds.surroundings;
  InFlight<Gradient<kChannels>> gradients;
  InFlight<Local> places;
  int kept = 0;
  const auto measure = [&](int i) EDGEFOLD_IN_PLACE {
    const auto& [mix, level, slope, tangent, norm, bend, lean] = gradients[i];
    const Floats secant_squared = 1.0f + tangent * tangent, spread = inverse(secant_squared * bend);
    const Floats shift = clamp(0.5f * lean * secant_squared * spread, -0.75f, 0.75f);
    const Floats variance = clamp(spread - kGradientVariance, kSharpestWidth * kSharpestWidth,
                                  kWidestWidth * kWidestWidth),
                 width = rough_root(variance);
    const Ints pixel = load(maxima.pixel + i);
    const Floats contrast = kRootTwoPi * norm * (1.0f + 0.5f * bend * shift * shift) *
                            rough_root(variance + kGradientVariance);
    const Local& local = places[i];
    const Floats floor = local.floor(surroundings);
    Floats squared_units = 1, stored_level = level[0];  // the first at the most
    if (thresholds.codes > 0) {
      squared_units = thresholds.codes * thresholds.codes *
                      most_squared_codes(thresholds.curve, level, mix.weights, contrast);
      stored_level = thresholds.codes * to_code(thresholds.curve, level[0]) + thresholds.black;
    }
    const Floats noise = local.noise(surroundings, stored_level, mix.weights),
                 least = kPeakContrastMargin * floor,
                 least_slope = kWeakSignificance * kGradientNoise * noise;

    const Packer pack(first_lanes(count - i) &
                      (squared_units * contrast * contrast > least * least) &
                      (squared_units * slope * slope * secant_squared > least_slope * least_slope) &
                      (width > kPeakWidthMargin * thresholds.least_width));
    pack(peaks.pixel + kept, pixel);
    pack(peaks.steep + kept, choose(is_odd(load(maxima.height + i)), 1, 0));
    for (int k = 0; k < kChannels; ++k)
      pack(peaks.mix[k] + kept, mix.weights[k]), pack(peaks.level[k] + kept, level[k]);
    pack(peaks.shift + kept, shift);
    pack(peaks.tangent + kept, tangent);
    pack(peaks.width + kept, width);
    pack(peaks.contrast + kept, contrast);
    pack(peaks.slope + kept, slope);
    pack(peaks.noise + kept, noise);
    pack(peaks.floor + kept, floor);
    // How far the gradient stands above the mean of its neighbours, as a share of itself.
    pack(peaks.significance + kept, bend * (0.5f - bend * (0.125f - bend * (1.0f / 56))));
    kept += pack.count();
  };
  repeat_last(count, maxima.pixel);
  staggered(
      count,
      [&](int i) EDGEFOLD_IN_PLACE {
        gradients[i].read(block, maxima, i);
        places[i].locate(surroundings, load(maxima.pixel + i));
      },
      measure);
  return kept;
}

struct Flanks {
  Indices places[Peaks::kFlanks];
  Floats values[Peaks::kFlanks];
  Floats units;     // stored ones, in one of the planes'
  Mask is_present;  // of the peak's own pixel

  EDGEFOLD_INLINE void locate(const Peaks& peaks, int i) {
    const Ints pixel = load(peaks.pixel + i), stride = Block::kStride;
    const Mask steep = load(peaks.steep + i) > 0.0f;
    const Ints u = select(steep, stride, Ints(1)), v = select(steep, Ints(1), stride);
    const Ints away = (u << 2) + v * to_ints(nearbyint(3.0f * load(peaks.tangent + i)));
    places[0] = Indices(pixel - away - u), places[1] = Indices(pixel - away + u);
    places[2] = Indices(pixel + away - u), places[3] = Indices(pixel + away + u);
  }

  template <int kChannels>
  EDGEFOLD_INLINE void read(const Block& block, const Thresholds& thresholds, const Peaks& peaks,
                            int i) {
    Floats mix[kChannels], level[kChannels], change[kChannels];
    for (int k = 0; k < kChannels; ++k) {
      mix[k] = load(peaks.mix[k] + i), level[k] = load(peaks.level[k] + i);
      change[k] = mix[k] * load(peaks.slope + i);
    }
    Sides<kChannels> sides(level, change);
    EDGEFOLD_UNROLL(4)
    for (int j = 0; j < Peaks::kFlanks; ++j) {
      Floats planes[kChannels];
      gather_rows(block.smooth, places[j].of, planes, [](int k) { return k * Block::kPlane; });
      values[j] = mix[0] * (planes[0] - level[0]);
      for (int k = 1; k < kChannels; ++k) values[j] += mix[k] * (planes[k] - level[k]);
      sides.add(planes);
    }
    units = 1;
    if (thresholds.codes > 0) {
      // The outer flanks are about 5 px along u, and 3 tangents along v.
      const Floats width = load(peaks.width + i), tangent = load(peaks.tangent + i);
      sides.extend((5.0f + 0.6f * tangent * tangent) * rough_inverse_root(width * width + 1.0f));
      units = thresholds.codes * codes_per_light(thresholds.curve, sides);
    }
    // A flank that is missing is taken to be a lone step's.
    const Floats half = copysign(0.5f * load(peaks.contrast + i), load(peaks.slope + i));
    EDGEFOLD_UNROLL(2)
    for (int k = 0; k < Peaks::kFlanks; k += 2) {
      const Mask missing = isnan(values[k] + values[k + 1]);
      for (int j = k; j < k + 2; ++j) values[j] = select(missing, k ? half : -half, values[j]);
    }
    is_present = block.is_complete ? Mask(true) : ~isnan(gather(block.pixels, peaks.pixel + i));
  }
};

// The second visits those that begin in the units of the planes.
template <int kChannels, class Visit, class VisitValue>
EDGEFOLD_INLINE void for_each_measure(Peaks& peaks, Visit visit, VisitValue value) {
  visit(peaks.pixel), visit(peaks.steep), visit(peaks.shift), visit(peaks.tangent);
  visit(peaks.width), visit(peaks.noise), visit(peaks.floor);
  value(peaks.contrast), value(peaks.slope);
  for (int k = 0; k < kChannels; ++k) value(peaks.mix[k]);
}

// Shading has gradient too. An edge is a narrow peak, or one well above the gradient at both its
// flanks, by more than noise could make it.
template <int kChannels>
EDGEFOLD_INLINE int drop_shading(const Block& block, const Thresholds& thresholds, Peaks& peaks,
                                 int count) {
  InFlight<Flanks> flanks;
  int kept = 0;
  const auto judge = [&](int i) EDGEFOLD_IN_PLACE {
    const Floats *const values = flanks[i].values, units = flanks[i].units;
    const Floats slope = load(peaks.slope + i), tangent = load(peaks.tangent + i),
                 inverse = rough_ratio(0.5f, slope), narrowness = load(peaks.significance + i);
    const Floats prominence =
        1.0f -
        at_least(max((values[1] - values[0]) * inverse, (values[3] - values[2]) * inverse), 0);
    const Floats significance =
        max(narrowness * (0.8f / kBendNoise), prominence * (1 / kGradientNoise)) *
        rough_ratio(abs(units * slope) * rough_root(1.0f + tangent * tangent),
                    at_least(load(peaks.noise + i), 1e-20f));
    const Packer pack(
        first_lanes(count - i) & flanks[i].is_present &
        (units * load(peaks.contrast + i) > kPeakContrastMargin * load(peaks.floor + i)) &
        (significance > kWeakSignificance) &
        ((prominence > kLeastProminence) | (narrowness > kLeastNarrowness)));
    for_each_measure<kChannels>(
        peaks, [&](auto* column) EDGEFOLD_IN_PLACE { pack(column + kept, load(column + i)); },
        [&](float* column) EDGEFOLD_IN_PLACE { pack(column + kept, units * load(column + i)); });
    for (int k = 0; k < Peaks::kFlanks; ++k) pack(peaks.flanks[k] + kept, units * values[k]);
    pack(peaks.significance + kept, significance);
    kept += pack.count();
  };
  repeat_last(count, peaks.pixel), repeat_last(count, peaks.tangent);
  staggered(
      count, [&](int i) EDGEFOLD_IN_PLACE { flanks[i].locate(peaks, i); },
      [&](int i)
          EDGEFOLD_IN_PLACE { flanks[i].template read<kChannels>(block, thresholds, peaks, i); },
      judge);
  const auto repeat = [&](auto* column) { repeat_last(kept, column); };
  for_each_measure<kChannels>(peaks, repeat, repeat);
  for (float* column : peaks.flanks) repeat(column);
  return kept;
}

template <int kChannels>
int describe_in(const Block& shared_block, const Thresholds& shared_thresholds, Maxima& maxima,
                int count, Peaks& peaks) {
  // Copies, which no store can alias.
  const Block block = shared_block;
  const Thresholds thresholds = shared_thresholds;
  count = drop_faint(block, thresholds, maxima, count);
  count = measure_steps<kChannels>(block, thresholds, maxima, count, peaks);
  return drop_shading<kChannels>(block, thresholds, peaks, count);
}

}  // namespace
}  // namespace edgefold
