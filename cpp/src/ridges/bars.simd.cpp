// A profile is read along the lanes, as the general projection wants it, and polished with a
// profile in each lane.
#include "ridges/bar_kernels.hpp"
#include "ridges/sites.simd.hpp"
#include "ridges/tuning.hpp"
#include "simd/gathers.hpp"
#include "simd/packer.hpp"

namespace edgefold {
namespace {

constexpr int kRead = 16;

// How the lines of a vector of sites cross their scan lines.
struct Slant {
  Floats slope;  // px along the scan line for each line, from -1 to 1
  Floats cosine;

  EDGEFOLD_INLINE Slant(const SiteColumns& sites, const Fits& fits, int i) {
    const Mask steep = has(load(sites.flags + i), site::kSteep);
    const Floats x = load(fits.along_x + i), y = load(fits.along_y + i),
                 onward = select(steep, y, x);
    slope = clamp(select(steep, x, y) / onward, -1, 1), cosine = at_least(abs(onward), 0.5f);
  }

  // What shifting two of three scan lines, by linear interpolation, adds to the blur's variance.
  EDGEFOLD_INLINE Floats shifting_variance() const {
    return 2.0f / 3 * abs(slope) * (1.0f - abs(slope));
  }
};

void read_profiles(const BarPlane& plane, const SiteColumns& sites, const Fits& fits,
                   const BarBatch& batch) {
  // The columns of the level ones become rows first, so that the stores have time to land.
  constexpr int kPitch = 2 * kRead;
  alignas(64) float columns[kBatchPatches][3][kPitch];
  std::int32_t places[kBatchPatches], level[kBatchPatches + kLanes], aparts[kBatchPatches],
      shifts[kBatchPatches], rows[kRead];
  float shares[kBatchPatches], gains[kBatchPatches];
  const float* const pixels = plane.pixels;
  const int count = batch.count, row = plane.stride;
  int levels = 0;
  for (int i = 0; i < count; i += kLanes) {
    const Ints pixel = load(sites.pixel + batch.first + i),
               flags = load(sites.flags + batch.first + i);
    const Mask steep = has(flags, site::kSteep);
    const Ints line = select(steep, pixel >> site::kRow, pixel & site::kColumnMask);
    const Mask is_inner =
        to_mask((line > 0) & (line < select(steep, Ints(plane.rows - 1), Ints(plane.columns - 1))));
    const Floats slope = select(is_inner, Slant(sites, fits, batch.first + i).slope, Floats(0));
    const Ints apart = select(is_inner, select(steep, Ints(row), Ints(kPitch)), Ints(0));
    store(places + i, (pixel >> site::kRow) * row + (pixel & site::kColumnMask));
    store(aparts + i, apart), store(shifts + i, apart + select(slope > 0.0f, Ints(1), Ints(-1)));
    store(shares + i, abs(slope)),
        store(gains + i, choose(has(flags, site::kDark), -1.0f / 3, 1.0f / 3));
    const Packer pack(first_lanes(count - i) & lacks(flags, site::kSteep));
    pack.count_from(level + levels, i), levels += pack.count();
  }
  const float* middles[kBatchPatches];
  for (int i = 0; i < count; ++i) middles[i] = pixels + places[i] - kProfileReach;
  for (int k = 0; k < kRead; ++k) rows[k] = (k - kProfileReach - 1) * row;
  for (int n = 0; n < levels; ++n) {
    const int i = level[n];
    for (int k = 0; k < kRead; k += kLanes) {
      Floats four[4];
      gather_four(pixels + places[i] - 1, rows + k, four);
      for (int line = 0; line < 3; ++line) store(columns[i][line] + k, four[line]);
    }
    for (float* const line : columns[i]) store(line + kRead, Floats(0));
    middles[i] = columns[i][1] + 1;
  }
  float* const profiles = batch.profiles;
  for (std::ptrdiff_t i = 0, pitch = batch.pitch; i < count; ++i) {
    for (int k = 0; k < kRead; k += kLanes) {
      const float* const at = middles[i] + k;
      const Floats beside = load(at - aparts[i]) + load(at + aparts[i]),
                   aslant = load(at - shifts[i]) + load(at + shifts[i]);
      store(profiles + i * pitch + k,
            gains[i] * (load(at) + fma(Floats(shares[i]), aslant - beside, beside)));
    }
  }
}

// The normal distribution, less a half and good to 0.0005, and its density over that at 0.
struct Gaussian {
  Floats integral, bell;

  EDGEFOLD_INLINE explicit Gaussian(Floats z) {
    const Floats t = at_most(abs(z), 6);
    bell = quick_exp2(-0.7213475f * t * t);
    const Floats tail =
        0.5f + t * (-0.3913757f + t * (0.2123256f + t * (-0.0686167f + t * 0.0093151f)));
    integral = fnma(bell, tail, Floats(0.5f)) ^ (z & Floats(-0.0f));
  }
};

// The unknowns, in the order of their elimination. A bar is linear in the first three.
enum Term { kBase, kRise, kHeight, kShift, kSoften, kWiden, kTerms };

// A blurred bar, and its slopes by its centre, blur and half width, all three in blurs.
EDGEFOLD_INLINE void terms_at(Floats past_left, Floats past_right, Floats* terms) {
  constexpr float kDensity = 0.3989423f;
  const Gaussian left(past_left), right(past_right);
  terms[kBase] = 1;
  terms[kRise] = left.integral + right.integral;
  terms[kHeight] = left.integral - right.integral;
  terms[kShift] = kDensity * (right.bell - left.bell);
  terms[kSoften] = kDensity * (past_right * right.bell - past_left * left.bell);
  terms[kWiden] = kDensity * (left.bell + right.bell);
}

// Weighted least squares. The profile is one more column, so elimination leaves its residual there.
struct NormalEquations {
  Floats sums[kTerms + 1][kTerms + 1], inverse[kTerms];

  EDGEFOLD_INLINE NormalEquations(const Floats (*columns)[kTerms + 1], const Floats* weights) {
    EDGEFOLD_UNROLL(7)
    for (int a = 0; a <= kTerms; ++a) {
      Floats row[kTerms + 1];
      for (Floats& sum : row) sum = 0;
      for (int k = 0; k < kProfileSamples; ++k) {
        const Floats weighted = weights[k] * columns[k][a];
        EDGEFOLD_UNROLL(7)
        for (int b = a; b <= kTerms; ++b) row[b] = fma(weighted, columns[k][b], row[b]);
      }
      EDGEFOLD_UNROLL(7)
      for (int b = a; b <= kTerms; ++b) sums[a][b] = row[b];
    }
  }

  template <int kTerm>
  EDGEFOLD_INLINE void eliminate(Floats damping) {
    inverse[kTerm] = 1.0f / (at_least(sums[kTerm][kTerm], 0) + damping);
    EDGEFOLD_UNROLL(6)
    for (int a = kTerm + 1; a <= kTerms; ++a) {
      const Floats share = sums[kTerm][a] * inverse[kTerm];
      EDGEFOLD_UNROLL(6)
      for (int b = a; b <= kTerms; ++b) sums[a][b] = fnma(share, sums[kTerm][b], sums[a][b]);
    }
  }

  EDGEFOLD_INLINE Floats residual() const { return at_least(sums[kTerms][kTerms], 0); }

  EDGEFOLD_INLINE void solve(Floats* unknowns) const {
    EDGEFOLD_UNROLL(6)
    for (int a = kTerms - 1; a >= 0; --a) {
      Floats rest = sums[a][kTerms];
      EDGEFOLD_UNROLL(6)
      for (int b = a + 1; b < kTerms; ++b) rest = fnma(sums[a][b], unknowns[b], rest);
      unknowns[a] = rest * inverse[a];
    }
  }
};

struct Bars {
  Floats centre, square_width, blur_variance;
  Floats side, other_side, top, centre_variance, width_variance;
};

// One step of Gauss and Newton from the first three figures. Returns the lanes that were so far
// from a clean bar that another would help.
EDGEFOLD_APART Mask step_toward(const Floats* samples, bool is_blur_known, Bars& bars) {
  using namespace tuning;
  const Floats centre = clamp(bars.centre, -3, 3),
               blur_variance = clamp(bars.blur_variance, kSharpest * kSharpest, 16),
               square_width =
                   clamp(bars.square_width, kNarrowest * kNarrowest * blur_variance, 144);
  const Floats blur = sqrt(blur_variance), per_blur = 1.0f / blur,
               half_width = 0.5f * sqrt(square_width), half = half_width * per_blur,
               seen = 0.5f * (half_width + kBlursSeen * blur + 3.0f);
  const Floats crest = samples[kProfileReach];
  Floats columns[kProfileSamples][kTerms + 1], weights[kProfileSamples];
  for (int k = 0; k < kProfileSamples; ++k) {
    const Floats across = Floats(k - kProfileReach) - centre;
    terms_at(fma(across, per_blur, half), fms(across, per_blur, half), columns[k]);
    columns[k][kTerms] = samples[k] - crest;
    weights[k] = clamp(seen - 0.5f * abs(across), 0, 1);
  }

  NormalEquations equations(columns, weights);
  const Floats total = equations.sums[kBase][kBase];
  equations.eliminate<kBase>(0), equations.eliminate<kRise>(1e-7f),
      equations.eliminate<kHeight>(1e-7f);
  const Floats per_height =
      1.0f / at_least(equations.sums[kHeight][kTerms] * equations.inverse[kHeight], 1e-15f);
  // Returns the variance of what is left, in heights.
  const auto finish = [&](NormalEquations& rest, Floats variance) EDGEFOLD_IN_PLACE {
    rest.eliminate<kShift>(variance * (1 / (kCentreDoubt * kCentreDoubt)));
    rest.eliminate<kSoften>(is_blur_known ? Floats(1e15f)
                                          : variance * (1 / (kBlurDoubt * kBlurDoubt)));
    rest.eliminate<kWiden>(variance * (1 / (kHalfWidthDoubt * kHalfWidthDoubt)));
    return at_most(rest.residual() * per_height * per_height / at_least(total - 5.5f, 1), 100);
  };
  // What no nearby bar could explain is the noise, and the more there is, the more the chart
  // counts.
  NormalEquations trial = equations;
  const Floats noise = finish(trial, kTrialMisfit * kTrialMisfit) + kLeastMisfit * kLeastMisfit;
  finish(equations, noise);
  Floats found[kTerms], middle[kTerms];
  equations.solve(found);

  terms_at(half, -half, middle);
  const auto change = [&](Term term)
                          EDGEFOLD_IN_PLACE { return clamp(found[term] * per_height, -1, 1); };
  const Floats base = crest + found[kBase], rise = abs(found[kRise]);
  bars.centre = centre + blur * change(kShift);
  // A narrow bar's shape is linear in these squares. A wide one's is nearer so in the blur's
  // logarithm, for which this is the second order.
  bars.square_width = square_width + 8.0f * half_width * blur * change(kWiden);
  const Floats soften = change(kSoften), wide = clamp(half - kNarrowHalf, 0, 1);
  bars.blur_variance =
      blur_variance * (1.0f + 2.0f * soften * (1.0f + wide * at_least(soften, -0.5f)));
  bars.side = base + rise, bars.other_side = base - rise;
  bars.top = base + found[kHeight] * middle[kHeight] + found[kSoften] * middle[kSoften] +
             found[kWiden] * middle[kWiden];
  bars.centre_variance = noise * blur_variance * equations.inverse[kShift];
  bars.width_variance = 4.0f * noise * blur_variance * equations.inverse[kWiden];
  const Floats stride = abs(change(kShift)) + abs(change(kSoften)) + abs(change(kWiden));
  return noise < kMisfitOfStride * kMisfitOfStride * stride * stride;
}

void polish(const BarBatch& batch, float known_variance, const SiteColumns& sites,
            const Fits& fits) {
  for (int i = 0, at = batch.first; i < batch.count; i += kLanes, at += kLanes) {
    Floats samples[kRead];
    for (int k = 0; k < kRead; k += kLanes) {
      EDGEFOLD_UNROLL(16)
      for (int lane = 0; lane < kLanes; ++lane)
        samples[k + lane] = load(batch.profiles + (i + lane) * batch.pitch + k);
      transpose(samples + k);
    }
    const Slant slant(sites, fits, at);
    const bool is_blur_known = known_variance > 0;
    const Floats spread = load(batch.labels[kSpread] + i), blur = load(batch.labels[kBlur] + i);
    Bars bars;
    bars.centre = load(batch.labels[kCentre] + i);
    bars.blur_variance =
        is_blur_known ? known_variance / (slant.cosine * slant.cosine) + slant.shifting_variance()
                      : blur * blur;
    bars.square_width = 12.0f * (spread * spread - bars.blur_variance);
    const Mask again = step_toward(samples, is_blur_known, bars) & first_lanes(batch.count - i);
    Bars second = bars;
    if (any(again)) step_toward(samples, is_blur_known, second);
    const auto best = [&](Floats Bars::* figure)
                          EDGEFOLD_IN_PLACE { return select(again, second.*figure, bars.*figure); };
    store(fits.centre + at, best(&Bars::centre)),
        store(fits.square_width + at, best(&Bars::square_width));
    store(fits.blur_variance + at, best(&Bars::blur_variance) - slant.shifting_variance());
    store(fits.side + at, best(&Bars::side)), store(fits.other_side + at, best(&Bars::other_side));
    store(fits.top + at, best(&Bars::top));
    store(fits.centre_variance + at, best(&Bars::centre_variance));
    store(fits.width_variance + at, best(&Bars::width_variance));
  }
}

}  // namespace

template <>
const BarKernels& kernel_table<BarKernels, kIsa>() {
  static constexpr BarKernels table{read_profiles, polish};
  return table;
}

}  // namespace edgefold
