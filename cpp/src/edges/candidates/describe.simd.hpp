// What the gradient alone says of each peak.
#pragma once

#include "edges/candidates/mix.simd.hpp"
#include "edges/candidates/stored_units.simd.hpp"
#include "edges/candidates/surroundings.simd.hpp"
#include "edges/fit/subsets.simd.hpp"
#include "edges/tuning.hpp"
#include "simd/gathers.hpp"
#include "simd/staggered.hpp"

namespace edgefold {
namespace {

using namespace candidate;
using namespace tuning;

constexpr float kRootTwoPi = 2.5066283f;

// log(high / low), good to 2e-4 for ratios from 0.7 to 3.3.
EDGEFOLD_INLINE Floats log_ratio(Floats high, Floats low) {
  const Floats z = (high - low) / (high + low), square = z * z;
  return z * (2.0f + square * (2.0f / 3 + square * (0.392f + square * 0.395f)));
}

// The 3 x 3 neighbourhood of a vector of pixels.
struct Around {
  Floats values[3][4];

  EDGEFOLD_INLINE void read(const float* plane, const std::int32_t* centre) {
    gather_four<3>(plane - Block::kStride - 1, centre, values[0], Block::kStride);
  }
  EDGEFOLD_INLINE Floats at(int x, int y) const { return values[y + 1][x + 1]; }
  EDGEFOLD_INLINE Floats gx() const { return 0.5f * (at(1, 0) - at(-1, 0)); }
  EDGEFOLD_INLINE Floats gy() const { return 0.5f * (at(0, 1) - at(0, -1)); }

  // The second derivative along the level line, positive when the bright side is inside.
  EDGEFOLD_INLINE Floats level_line_bend() const {
    const Floats x = gx(), y = gy();
    const Floats xx = at(1, 0) + at(-1, 0) - 2.0f * at(0, 0),
                 yy = at(0, 1) + at(0, -1) - 2.0f * at(0, 0);
    const Floats xy = 0.25f * (at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1));
    return (2.0f * x * y * xy - y * y * xx - x * x * yy) / (x * x + y * y);
  }
};

// The unit colour in which the image changes most, turned so that its luma is not negative.
EDGEFOLD_INLINE Mix<3> edge_colour(const Around* planes, Mask steep) {
  Floats across = 0, down = 0;  // the row of the structure tensor for the scan axis
  for (int k = 0; k < 3; ++k) {
    const Floats gu = select(steep, planes[k].gy(), planes[k].gx());
    across += gu * planes[k].gx();
    down += gu * planes[k].gy();
  }
  const Floats inverse = 1.0f / select(steep, down, across);
  Mix<3> mix;
  Floats norm = 0, luma = 0;
  for (int k = 0; k < 3; ++k) {
    mix.weights[k] = (planes[k].gx() * across + planes[k].gy() * down) * inverse;
    norm += mix.weights[k] * mix.weights[k];
    luma += mix.weights[k] * kOpponentLuma[k];
  }
  for (Floats& weight : mix.weights) weight *= choose(luma < 0.0f, -1, 1) / sqrt(norm);
  return mix;
}

// Describing goes in short stages. They leave their readings in columns that have no other use yet.
constexpr Column kHeight = kPeakContrast, kBefore = kPeakShift, kAfter = kPeakWidth,
                 kSlope = kResidual, kTangent = kPeakAngle, kBend = kCurvature, kGrey = kNoise,
                 kNarrowness = kSignificance, kGradient = kContrast;

EDGEFOLD_INLINE void read_energy(const Block& block, Columns at) {
  Around energy;
  energy.read(block.energy, at.ints(kPixel));
  const Mask steep = is_odd(energy.at(0, 0));
  store(at[kHeight], energy.at(0, 0));
  store(at[kBefore], select(steep, energy.at(0, -1), energy.at(-1, 0)));
  store(at[kAfter], select(steep, energy.at(0, 1), energy.at(1, 0)));
}

// Many peaks are too faint or too sharp, and their three energies show it: the parabola's bend is
// at least `narrowness`. Returns how many it keeps.
EDGEFOLD_INLINE int drop_faint(const Thresholds& thresholds, Columns at, int left, Columns to) {
  // What a step of light is in codes is not known yet.
  const float least = thresholds.codes > 0 ? 0
                                           : 2 * kPeakContrastMargin *
                                                 thresholds.surroundings.least_floor / kRootTwoPi;
  const float width = kPeakWidthMargin * thresholds.least_width;
  const Floats height = load(at[kHeight]),
               narrowness = height - 0.5f * (load(at[kBefore]) + load(at[kAfter]));
  // The sharpest edge's gradient has a variance of 1.42, and a peak between pixels hides a third.
  const Mask faint = height * height < least * least * at_most(narrowness, height * (1 / 1.95f));
  const Mask sharp = narrowness * (width > 0 ? kGradientVariance + width * width : 0) > height;
  const Packer pack(first_lanes(left) & ~(faint | sharp));
  for (const Column column : {kPixel, kHeight, kBefore, kAfter}) pack(to[column], load(at[column]));
  return pack.count();
}

template <int kChannels>
EDGEFOLD_INLINE void read_neighbourhood(const Block& block, Columns at) {
  const std::int32_t* const centre = at.ints(kPixel);
  Around planes[kChannels];
  for (int k = 0; k < kChannels; ++k) planes[k].read(block.smooth + k * Block::kPlane, centre);
  const Mask steep = is_odd(load(at[kHeight]));
  store(at[kSteep], choose(steep, 1, 0));
  store(at[kGrey], planes[0].at(0, 0));

  Around& smooth = planes[0];
  if constexpr (kChannels > 1) {
    const Mix<3> mix = edge_colour(planes, steep);
    for (int k = 0; k < 3; ++k) store(at[kMix + k], mix.weights[k]);
    for (int y = 0; y < 3; ++y) {
      for (int x = 0; x < 3; ++x) {
        smooth.values[y][x] *= mix.weights[0];
        for (int k = 1; k < 3; ++k) smooth.values[y][x] += mix.weights[k] * planes[k].values[y][x];
      }
    }
  }
  const Floats gu = select(steep, smooth.gy(), smooth.gx());
  store(at[kSlope], gu);
  store(at[kLevel], smooth.at(0, 0));
  store(at[kTangent], clamp(select(steep, smooth.gx(), smooth.gy()) / gu, -1, 1));
  store(at[kBend], smooth.level_line_bend());
}

// A step's gradient is a Gaussian, whose logarithm is a parabola.
EDGEFOLD_INLINE void fit_parabola(Columns at) {
  const Floats height = load(at[kHeight]), gradient = sqrt(height);
  const Floats before = sqrt(at_least(load(at[kBefore]), 0.1f * height)),
               after = sqrt(at_least(load(at[kAfter]), 0.1f * height));
  const Floats rise = log_ratio(gradient, before), fall = log_ratio(gradient, after);
  store(at[kGradient], 0.5f * gradient);
  store(at[kNarrowness], gradient - 0.5f * (before + after));
  store(at[kShift], rise - fall);
  store(at[kWidth], at_least(rise + fall, 1e-6f));
}

// Returns how many peaks it keeps.
template <int kChannels>
EDGEFOLD_INLINE int measure_step(const Block& block, const Thresholds& thresholds, Columns at,
                                 int left, Columns to) {
  const Floats bend = load(at[kWidth]), tangent = load(at[kTangent]),
               secant_squared = 1.0f + tangent * tangent, spread = 1.0f / (secant_squared * bend);
  const Floats shift = clamp(0.5f * load(at[kShift]) * secant_squared * spread, -0.75f, 0.75f);
  const Floats variance = clamp(spread - kGradientVariance, kSharpestWidth * kSharpestWidth,
                                kWidestWidth * kWidestWidth);
  const Floats width = sqrt(variance);

  Mix<kChannels> mix{{1}};
  if constexpr (kChannels > 1) mix = Mix<kChannels>::of(at);
  Floats level = load(at[kGrey]), units = 1;
  if (thresholds.codes > 0) {
    const Ints u = select(load(at[kSteep]) > 0.0f, Ints(Block::kStride), Ints(1));
    units = thresholds.codes *
            codes_per_light<kChannels>(thresholds.curve, block, load(at.ints(kPixel)), u,
                                       1.5f + 3.0f * width * sqrt(secant_squared));
    level = thresholds.codes * to_code(thresholds.curve, level) + thresholds.black;
  }
  const Floats contrast = kRootTwoPi * units * load(at[kGradient]) *
                          (1.0f + 0.5f * bend * shift * shift) * sqrt(variance + kGradientVariance);

  const Local local(thresholds.surroundings, load(at.ints(kPixel)));
  const Packer pack(first_lanes(left) & (contrast > kPeakContrastMargin * local.floor) &
                    (width > kPeakWidthMargin * thresholds.least_width));
  for (const Column column : {kPixel, kSteep, kTangent}) pack(to[column], load(at[column]));
  for (const Column column : {kSlope, kBend, kGradient, kNarrowness, kLevel})
    pack(to[column], units * load(at[column]));
  for (int k = 0; k < kChannels; ++k) pack(to[kMix + k], units * mix.weights[k]);
  pack(to[kNoise], local.noise(thresholds.surroundings, level, mix.weights));
  pack(to[kPeakShift], shift);
  pack(to[kPeakWidth], width);
  pack(to[kPeakContrast], contrast);
  return pack.count();
}

// The gradient along u is read four pixels either way across the edge, from these four.
constexpr Column kFlanks = kCell, kValue = kTrust;

EDGEFOLD_INLINE void locate_flanks(Columns at) {
  const Ints pixel = load(at.ints(kPixel)), stride = Block::kStride;
  const Mask steep = load(at[kSteep]) > 0.0f;
  const Ints u = select(steep, stride, Ints(1)), v = select(steep, Ints(1), stride);
  const Ints away = (u << 2) + v * to_ints(floor(3.0f * load(at[kTangent]) + 0.5f));
  store(at.ints(kFlanks), pixel - away - u);
  store(at.ints(kFlanks + 1), pixel - away + u);
  store(at.ints(kFlanks + 2), pixel + away - u);
  store(at.ints(kFlanks + 3), pixel + away + u);
}

template <int kChannels>
EDGEFOLD_INLINE void read_flanks(const Block& block, Columns at) {
  const auto mix = Mix<kChannels>::of(at);
  EDGEFOLD_UNROLL(2)
  for (int k = 0; k < 4; k += 2) {
    const Floats rise =
        mix.smooth(block, at.ints(kFlanks + k + 1)) - mix.smooth(block, at.ints(kFlanks + k));
    store(at[kFlanks + k], select(rise == rise, rise, Floats(0)));
  }
  store(at[kValue], block.is_complete ? 0 : gather(block.pixels, at.ints(kPixel)));
}

// Shading has gradient too. An edge is a narrow peak, or one well above both its flanks. Returns
// how many peaks it keeps.
template <int kChannels>
EDGEFOLD_INLINE int judge_by_flanks(const Thresholds& thresholds, Columns at, int left,
                                    Columns to) {
  const Floats inverse = 0.5f / load(at[kSlope]);
  const Floats behind = load(at[kFlanks]) * inverse, ahead = load(at[kFlanks + 2]) * inverse,
               reversal = min(behind, ahead);

  const Floats gradient = load(at[kGradient]), noise = load(at[kNoise]),
               width = load(at[kPeakWidth]), contrast = load(at[kPeakContrast]);
  const Floats prominence = 1.0f - at_least(max(behind, ahead), 0),
               narrowness = load(at[kNarrowness]);
  const Floats significance =
      max(0.8f / kBendNoise * narrowness, prominence * gradient * (1 / kGradientNoise)) /
      at_least(noise, 1e-20f);
  const Mask soft = width > kForgivingWidth,
             halo = reversal < choose(soft, -kSoftHaloRatio, -kHaloRatio);
  const Floats tail = 0.07f + 0.05f * width * width;  // of a lone edge, at its flanks
  const Mask one_sided =
      (min(abs(behind), abs(ahead)) < tail) & (max(abs(behind), abs(ahead)) > tail);
  const Floats sign = choose(inverse < 0.0f, -1, 1), bend = load(at[kBend]),
               angle = small_atan(load(at[kTangent]));
  const Floats shift = load(at[kPeakShift]), value = load(at[kValue]);

  // A fit can find more contrast than the peak did: beside a neighbour, or by as much as the noise.
  const Floats margin = select(one_sided, Floats(kPeakContrastMargin),
                               kClearPeakMargin - kPeakContrastNoise / significance);
  const Packer pack(first_lanes(left) & (value == value) & ~halo &
                    (contrast > margin * thresholds.surroundings.least_floor) &
                    (significance > kWeakSignificance) &
                    ((prominence > 0.2f) | (narrowness > 0.05f * gradient)));
  for (const Column column : {kPixel, kSteep, kLevel, kPeakShift, kPeakWidth, kPeakContrast})
    pack(to[column], load(at[column]));
  for (int k = 0; k < kChannels; ++k) pack(to[kMix + k], load(at[kMix + k]));
  pack(to[kSign], sign);
  const Floats white = noise * thresholds.whiteness;
  pack(to[kNoise], white);
  pack(to[kUnit], thresholds.exact_unit > 0 ? thresholds.exact_unit
                                            : clamp(kUnitOfNoise * white, kFinestUnit * contrast,
                                                    kCoarsestUnit * contrast));
  pack(to[kShift], shift);
  pack(to[kAngle], angle);
  pack(to[kWidth], at_most(width, 2.2f));  // a wider reading is usually noise; a refit can follow
  pack(to[kCurvature], select(abs(bend) > kCurvatureSignificance * kLevelLineNoise * noise,
                              sign * bend / gradient, Floats(0)));
  pack(to[kPeakAngle], angle);
  pack(to[kSignificance], significance);
  pack(to[kFlanked], select(one_sided & (significance > kPairSignificance),
                            choose(soft & (reversal < -0.15f), 2, 1), Floats(0)));
  return pack.count();
}

template <int kChannels>
int describe_in(const Block& shared_block, const Thresholds& shared_thresholds, Columns candidates,
                int count) {
  // Copies, which no store can alias.
  const Block block = shared_block;
  const Thresholds thresholds = shared_thresholds;
  // The filter comes after the steps, and drops some candidates.
  const auto pass = [&](auto filter, auto... steps) EDGEFOLD_IN_PLACE {
    int kept = 0;
    staggered(
        count, [&](int i) EDGEFOLD_IN_PLACE { steps(candidates.from(i)); }...,
        [&](int i) EDGEFOLD_IN_PLACE {
          kept += filter(candidates.from(i), count - i, candidates.from(kept));
        });
    count = kept;
  };

  pad<bit(kPixel)>(candidates, count);
  pass([&](Columns at, int left, Columns to)
           EDGEFOLD_IN_PLACE { return drop_faint(thresholds, at, left, to); },
       [&](Columns at) EDGEFOLD_IN_PLACE { read_energy(block, at); });
  pad<bit(kPixel)>(candidates, count);
  pass([&](Columns at, int left, Columns to)
           EDGEFOLD_IN_PLACE { return measure_step<kChannels>(block, thresholds, at, left, to); },
       [&](Columns at)
           EDGEFOLD_IN_PLACE { fit_parabola(at), read_neighbourhood<kChannels>(block, at); });
  pad<bit(kPixel) | bit(kTangent)>(candidates, count);
  pass([&](Columns at, int left, Columns to)
           EDGEFOLD_IN_PLACE { return judge_by_flanks<kChannels>(thresholds, at, left, to); },
       [&](Columns at) EDGEFOLD_IN_PLACE { locate_flanks(at); },
       [&](Columns at) EDGEFOLD_IN_PLACE { read_flanks<kChannels>(block, at); });
  return count;
}

}  // namespace
}  // namespace edgefold
