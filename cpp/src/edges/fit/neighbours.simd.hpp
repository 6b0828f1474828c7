// Two edges side by side push their gradient peaks apart, or pull them together. This fits both
// at once, as two Gaussians of one width in the smoothed profile along the scan line.
#pragma once

#include "edges/fit/subsets.simd.hpp"
#include "edges/tuning.hpp"
#include "simd/gathers.hpp"

namespace edgefold {
namespace {

using namespace candidate;
using namespace tuning;

// Differences of the profile, at x = -3.5, -2.5, ... with the neighbour toward +x.
constexpr int kSamples = 10;
constexpr float kFirstSample = -3.5f;

// The columns of the scratch table.
namespace pair {
enum Parameter { kOtherHeight, kOtherCentre, kHeight, kNarrowness, kCentre, kParameters };
// clang-format off
enum Column {
  kFit = 0, kStart = kFit + kParameters, kProfile = kStart + kParameters,
  kPlace = kProfile + kSamples,  // of the candidate
  kScale,                        // the peak's height, times the side that the neighbour is on
  kSecant, kNoise,               // of the normal; in units of the peak
  kVariance,                     // of the residual, before the last step
  kPrecision,                    // of kCentre, for unit noise
  kOutlook,                      // the variance beyond noise that the last step expects to leave
  
};
// clang-format on
}  // namespace pair

// Good to 4e-6 of itself, from -80 to 80.
EDGEFOLD_INLINE Floats quick_exp(Floats value) {
  const Floats power = value * 1.44269504f, whole = nearbyint(power), x = power - whole;
  const Floats near =
      0.99999926f + x * (0.69312181f + x * (0.24024745f + x * (0.05591786f + x * 0.00957010f)));
  return as_floats(as_ints(near) + (to_ints(whole) << 23));
}

// exp(-narrowness * (x - centre)^2) at successive samples, by two multiplications each.
class Bell {
 public:
  EDGEFOLD_INLINE Bell(Floats first_distance, Floats narrowness)
      : distance(first_distance),
        value(quick_exp(-at_most(narrowness * distance * distance, 80))),
        ratio_(quick_exp(-narrowness * (2.0f * distance + 1.0f))),
        decay_(quick_exp(-2.0f * narrowness)) {}
  EDGEFOLD_INLINE void advance() {
    distance += 1.0f;
    value *= ratio_;
    ratio_ *= decay_;
  }

  Floats distance, value;

 private:
  Floats ratio_, decay_;
};

// The smoothing adds 1 px^2 along the normal, and the difference 1/12 along the scan line.
EDGEFOLD_INLINE Floats narrowness_of(Floats width, Floats secant) {
  return 0.5f / ((width * width + 1.0f) * secant * secant + 1.0f / 12);
}

// Lists the candidates that are not steep, and then the others. Returns where each kind ends.
EDGEFOLD_INLINE Two<int> list_crowded(Columns candidates, int count, Columns to) {
  std::int32_t *const places = to.ints(pair::kPlace), *const steep_places = to.ints(pair::kScale);
  int level = 0, steep = 0;
  for (int i = 0; i < count; i += kLanes) {
    const Columns at = candidates.from(i);
    store(at[kPairTrust], Floats(0));
    store(at[kPairStd], Floats(0));
    const Mask crowded = first_lanes(count - i) & (load(at[kFlanked]) > load(at[kTrust])) &
                         (abs(load(at[kCurvature])) < kPairCurvature),
               is_steep = load(at[kSteep]) > 0.0f;
    const Packer pack_level(crowded & ~is_steep), pack_steep(crowded & is_steep);
    pack_level.count_from(places + level, i);
    pack_steep.count_from(steep_places + steep, i);
    level += pack_level.count(), steep += pack_steep.count();
  }
  for (int i = 0; i < steep; i += kLanes) store(places + level + i, load(steep_places + i));
  if (level + steep > 0) store(places + level + steep, Ints(places[level + steep - 1]));
  return {level, level + steep};
}

constexpr int kReach = Block::kSmoothHalo;

template <int kChannels, bool kIsSteep>
EDGEFOLD_APART void read_profile(const Block& block, Columns candidates, Columns at) {
  enum { kAt, kSide, kNormal, kSoftness, kStep, kWhite, kPeak, kWeights };
  static constexpr int kWanted[] = {
      kPixel,     kSign, kPeakAngle, kPeakWidth, kPeakContrast, candidate::kNoise,
      kPeakShift, kMix,  kMix + 1,   kMix + 2};
  Floats own[kWeights + kChannels];
  gather_rows(candidates.data, at.ints(pair::kPlace), own,
              [](int k) { return kWanted[k] * Columns::kStride; });
  const Floats secant = 1.0f / small_cos(own[kNormal]);
  const Floats narrowness = narrowness_of(at_least(own[kSoftness], 0.6f), secant);
  store(at[pair::kSecant], secant);
  store(at[pair::kScale], own[kStep] * sqrt(narrowness * (1 / kPi)));
  store(at[pair::kNoise], own[kWhite]);
  store(at[pair::kVariance], own[kPeak]);
  store(at[pair::kPrecision], narrowness);

  const Indices pixels(as_ints(own[kAt]));
  EDGEFOLD_UNROLL(1)
  for (int channel = 0; channel < kChannels; ++channel) {
    const float* const plane = block.smooth + channel * Block::kPlane;
    Floats values[kIsSteep ? 2 * kReach + 1 : 16];
    if constexpr (kIsSteep) {
      gather_rows(plane, pixels.of, values, [](int k) { return (k - kReach) * Block::kStride; });
    } else {
      gather_four<4>(plane - kReach, pixels.of, values);
    }
    const Floats weight = own[kWeights + channel] * own[kSide];
    EDGEFOLD_UNROLL(13)
    for (int k = 0; k <= 2 * kReach; ++k)
      store(at[pair::kFit + k],
            channel ? fma(weight, values[k], load(at[pair::kFit + k])) : weight * values[k]);
  }
}

template <int kChannels>
void read_profiles(const Block& block, Columns candidates, Two<int> ends, Columns pairs) {
  for (int i = 0; i < ends.first; i += kLanes)
    read_profile<kChannels, false>(block, candidates, pairs.from(i));
  for (int i = ends.first; i < ends.second; i += kLanes)
    read_profile<kChannels, true>(block, candidates, pairs.from(i));
}

// read_profile has left that in the first columns, and the peak in two of the last.
EDGEFOLD_INLINE void start_pairs(Columns at) {
  const Floats shift = load(at[pair::kVariance]), narrowness = load(at[pair::kPrecision]),
               height = load(at[pair::kScale]), scale = 1.0f / height;
  // All the differences, in units of the peak, and what a lone edge leaves of them.
  Floats slopes[2 * kReach], rest[2 * kReach], lean = 0;
  Bell lone(0.5f - kReach - shift, narrowness);
  EDGEFOLD_UNROLL(12)
  for (int k = 0; k < 2 * kReach; ++k, lone.advance()) {
    const Floats rise = load(at[pair::kFit + k + 1]) - load(at[pair::kFit + k]);
    slopes[k] = clamp(select(rise == rise, rise * scale, Floats(0)), -9, 9);
    rest[k] = slopes[k] - lone.value;
    if (k > 0 && k + 1 < 2 * kReach) lean += rest[k] * (k < kReach ? -rest[k] : rest[k]);
  }

  // The neighbour starts at the largest of that rest, on the side that has more.
  const Mask forward = lean > 0.0f;
  const Floats side = choose(forward, 1, -1);
  Floats other_height = 0, other_centre = 3;
  EDGEFOLD_UNROLL(10)
  for (int k = 0; k < kSamples; ++k) {
    const int ahead = 2 * kReach - kSamples + k, behind = kSamples - 1 - k;
    store(at[pair::kProfile + k], select(forward, slopes[ahead], slopes[behind]));
    if (kFirstSample + k < 2) continue;
    const Floats left = select(forward, rest[ahead], rest[behind]);
    other_centre = select(abs(left) > abs(other_height), Floats(kFirstSample + k), other_centre);
    other_height = select(abs(left) > abs(other_height), left, other_height);
  }

  const Floats start[] = {other_height, other_centre, 1, narrowness, side * shift};
  for (int i = 0; i < pair::kParameters; ++i)
    store(at[pair::kStart + i], start[i]), store(at[pair::kFit + i], start[i]);
  store(at[pair::kScale], side * height);
  store(at[pair::kNoise], load(at[pair::kNoise]) * scale);
}

using NormalEquations = Floats[pair::kParameters + 1][pair::kParameters + 1];  // the upper triangle

// The last row and column are the residual's. The fit is so sensitive to the bells' shape that they
// need the Gram-Charlier term of the fourth cumulant, which the binomial and the pixel have.
EDGEFOLD_APART void linearise(Columns at, NormalEquations& normal) {
  using namespace pair;
  constexpr int n = kParameters;
  const Floats narrowness = load(at[kFit + kNarrowness]), twice = 2.0f * narrowness;
  const Floats tangent_squared = load(at[kSecant]) * load(at[kSecant]) - 1.0f;
  const Floats kurtosis =
      (1.0f + tangent_squared * tangent_squared) * twice * twice * (-0.51f / 24);
  const Floats shape[] = {1.0f + 3.0f * kurtosis, -6.0f * kurtosis * twice,
                          kurtosis * twice * twice};
  Bell own(kFirstSample - load(at[kFit + pair::kCentre]), narrowness),
      other(kFirstSample - load(at[kFit + kOtherCentre]), narrowness);
  const Floats height = load(at[kFit + pair::kHeight]),
               other_height = load(at[kFit + kOtherHeight]);
  Floats rows[kSamples][n + 1];
  EDGEFOLD_UNROLL(1)
  for (int k = 0; k < kSamples; ++k, own.advance(), other.advance()) {
    const Floats a = height * own.value, b = other_height * other.value;
    const Floats square_a = own.distance * own.distance, square_b = other.distance * other.distance;
    rows[k][kOtherHeight] = other.value;
    rows[k][kOtherCentre] = twice * b * other.distance;
    rows[k][pair::kHeight] = own.value;
    rows[k][kNarrowness] = -(a * square_a + b * square_b);
    rows[k][pair::kCentre] = twice * a * own.distance;
    rows[k][n] = load(at[kProfile + k]) -
                 a * (shape[0] + square_a * (shape[1] + square_a * shape[2])) -
                 b * (shape[0] + square_b * (shape[1] + square_b * shape[2]));
  }
  // As many rows of the triangle at once as there are registers for.
  constexpr int kAtOnce = kLanes == 16 ? n + 1 : 2;
  EDGEFOLD_UNROLL(3)
  for (int first = 0; first <= n; first += kAtOnce) {
    Floats sums[kAtOnce][n + 1];
    const auto for_each = [&](auto visit) EDGEFOLD_IN_PLACE {
      EDGEFOLD_UNROLL(6)
      for (int i = 0; i < kAtOnce; ++i) {
        EDGEFOLD_UNROLL(6)
        for (int j = first + i; j <= n; ++j) visit(sums[i][j], first + i, j);
      }
    };
    for_each([&](Floats& sum, int i, int j) { sum = rows[0][i] * rows[0][j]; });
    EDGEFOLD_UNROLL(1)
    for (int k = 1; k < kSamples; ++k)
      for_each([&](Floats& sum, int i, int j) { sum += rows[k][i] * rows[k][j]; });
    for_each([&](Floats& sum, int i, int j) { normal[i][j] = sum; });
  }
}

// One Gauss-Newton step, with a prior about the start.
EDGEFOLD_INLINE void improve(const NormalEquations& equations, Columns at) {
  using namespace pair;
  constexpr int n = kParameters;
  static constexpr float kFirmness[n] = {1, 1, 1, 30, 3};
  const Floats leftover = kProfileLeftover * load(at[pair::kNoise]),
               doubt = leftover * leftover + kPairDoubt * kPairDoubt;
  NormalEquations normal;
  Floats inverse[n], fit[n], step[n];
  EDGEFOLD_UNROLL(6)
  for (int i = 0; i <= n; ++i) {
    EDGEFOLD_UNROLL(6)
    for (int j = i; j <= n; ++j) normal[i][j] = equations[i][j];
    if (i == n) break;
    fit[i] = load(at[kFit + i]);
    normal[i][i] += doubt * kFirmness[i] + 1e-5f;
    normal[i][n] += doubt * kFirmness[i] * (load(at[kStart + i]) - fit[i]);
  }
  store(at[kVariance], normal[n][n] * (1.0f / (kSamples - n)));
  EDGEFOLD_UNROLL(5)
  for (int i = 0; i < n; ++i) {
    inverse[i] = 1.0f / normal[i][i];
    EDGEFOLD_UNROLL(5)
    for (int j = i + 1; j <= n; ++j) {
      EDGEFOLD_UNROLL(5)
      for (int k = j; k <= n; ++k) normal[j][k] -= normal[i][j] * inverse[i] * normal[i][k];
    }
  }
  store(at[kPrecision], normal[pair::kCentre][pair::kCentre]);
  store(at[kOutlook], normal[n][n] * (1.0f / (kSamples - n)) - leftover * leftover);
  EDGEFOLD_UNROLL(5)
  for (int i = n - 1; i >= 0; --i) {
    step[i] = normal[i][n];
    EDGEFOLD_UNROLL(5)
    for (int j = i + 1; j < n; ++j) step[i] -= normal[i][j] * step[j];
    step[i] *= inverse[i];
    fit[i] += clamp(step[i], -0.8f, 0.8f);
  }
  const Floats secant = load(at[kSecant]), centre = load(at[kStart + pair::kCentre]);
  fit[kNarrowness] = clamp(fit[kNarrowness], narrowness_of(kWidestWidth, secant),
                           narrowness_of(kSharpestWidth, secant));
  fit[pair::kCentre] = clamp(fit[pair::kCentre], centre - 1.25f, centre + 1.25f);
  fit[kOtherCentre] = clamp(fit[kOtherCentre], fit[pair::kCentre] + kNarrowestGap * secant, 8);
  for (int i = 0; i < n; ++i) store(at[kFit + i], fit[i]);
}

EDGEFOLD_INLINE void correct_peaks(Columns at, int left, Columns candidates) {
  const Floats height = load(at[pair::kFit + pair::kHeight]),
               spread = 1.0f / load(at[pair::kFit + pair::kNarrowness]),
               scale = load(at[pair::kScale]), cos = 1.0f / load(at[pair::kSecant]),
               variance = load(at[pair::kVariance]);
  const Floats leftover = kProfileLeftover * load(at[pair::kNoise]),
               noise = kProfileNoise * load(at[pair::kNoise]);
  const Floats misfit = sqrt(at_least(variance - leftover * leftover, 0));
  const Floats trust =
      at_most((kUntrustedPair - misfit) * (1 / (kUntrustedPair - kTrustedPair)), 1);
  float values[5][kLanes];
  store(values[0], trust);
  store(values[1],
        at_most(cos * sqrt(max(variance, noise * noise) / load(at[pair::kPrecision])), 1));
  store(values[2], choose(scale > 0.0f, 1, -1) * load(at[pair::kFit + pair::kCentre]));
  store(values[3], sqrt((0.5f * spread - 1.0f / 12) * cos * cos - 1.0f));
  store(values[4], abs(scale) * height * sqrt(kPi * spread));
  for (auto lanes = (first_lanes(left) & (misfit < kUntrustedPair) & (variance == variance) &
                     (height > 0.3f))
                        .mask();
       lanes; lanes &= lanes - 1) {
    const int lane = lowest_bit(lanes);
    const Columns to = candidates.from(at.ints(pair::kPlace)[lane]);
    const auto blend = [&](Column column, int k) {
      *to[column] += values[0][lane] * (values[k][lane] - *to[column]);
    };
    *to[kPairTrust] = values[0][lane], *to[kPairStd] = values[1][lane];
    blend(kPeakShift, 2), blend(kPeakWidth, 3), blend(kPeakContrast, 4);
  }
}

void separate(const Block& block, Columns candidates, int all, Columns pairs) {
  const Two<int> ends = list_crowded(candidates, all, pairs);
  (block.channels == 1 ? read_profiles<1> : read_profiles<3>)(block, candidates, ends, pairs);
  int count = ends.second;
  for (int i = 0; i < count; i += kLanes) start_pairs(pairs.from(i));
  for (int step = 0; step < kPairSteps; ++step) {
    constexpr int kAtOnce = 4 * kLanes;
    for (int first = 0; first < count; first += kAtOnce) {
      const int end = count < first + kAtOnce ? count : first + kAtOnce;
      NormalEquations equations[kAtOnce / kLanes];
      for (int i = first; i < end; i += kLanes)
        linearise(pairs.from(i), equations[(i - first) / kLanes]);
      for (int i = first; i < end; i += kLanes)
        improve(equations[(i - first) / kLanes], pairs.from(i));
    }
    if (step + 1 == kPairSteps) break;
    int kept = 0;
    for (int i = 0; i < count; i += kLanes) {
      const Columns at = pairs.from(i), to = pairs.from(kept);
      const Packer pack(first_lanes(count - i) &
                        (load(at[pair::kOutlook]) < kHopelessPair[step] * kHopelessPair[step]));
      for_each_column<(1ull << pair::kVariance) - 1>(
          [&](int column) { pack(to[column], load(at[column])); });
      kept += pack.count();
    }
    count = kept;
  }
  for (int i = 0; i < count; i += kLanes) correct_peaks(pairs.from(i), count - i, candidates);
}

}  // namespace
}  // namespace edgefold
