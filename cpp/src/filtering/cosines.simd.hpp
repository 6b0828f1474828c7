// The first estimate. A lane is a patch. A strip of patches goes down the plane, so that each row
// is transformed once for all the patches that hold it, and all its sums stay in the L1 cache.
#pragma once

#include "filtering/denoise_kernels.hpp"
#include "simd/slides.hpp"

namespace edgefold {
namespace {

using Eight = Floats[kPatchSide];

// cos(k pi / 16) / 2, which make the transform orthonormal.
constexpr float kC1 = 0.49039264f, kC2 = 0.46193977f, kC3 = 0.41573481f, kC4 = 0.35355339f,
                kC5 = 0.27778512f, kC6 = 0.19134172f, kC7 = 0.09754516f;

// The odd half of the transform, which is its own transpose.
EDGEFOLD_INLINE void odd_cosines(Floats a, Floats b, Floats c, Floats d, Floats (&to)[4]) {
  to[0] = kC1 * a + kC3 * b + kC5 * c + kC7 * d;
  to[1] = kC3 * a - kC7 * b - kC1 * c - kC5 * d;
  to[2] = kC5 * a - kC1 * b + kC7 * c + kC3 * d;
  to[3] = kC7 * a - kC5 * b + kC3 * c - kC1 * d;
}

EDGEFOLD_INLINE void to_cosines(Eight& v) {
  Floats odd[4];
  odd_cosines(v[0] - v[7], v[1] - v[6], v[2] - v[5], v[3] - v[4], odd);
  const Floats a = v[0] + v[7], b = v[1] + v[6], c = v[2] + v[5], d = v[3] + v[4];
  const Floats outer = kC4 * (a + d), inner = b + c, wide = a - d, narrow = b - c;
  v[0] = outer + kC4 * inner, v[4] = outer - kC4 * inner;
  v[2] = kC2 * wide + kC6 * narrow, v[6] = kC6 * wide - kC2 * narrow;
  v[1] = odd[0], v[3] = odd[1], v[5] = odd[2], v[7] = odd[3];
}

EDGEFOLD_INLINE void from_cosines(Eight& v) {
  Floats odd[4];
  odd_cosines(v[1], v[3], v[5], v[7], odd);
  const Floats mean = kC4 * v[0], outer = mean + kC4 * v[4], inner = mean - kC4 * v[4];
  const Floats wide = kC2 * v[2] + kC6 * v[6], narrow = kC6 * v[2] - kC2 * v[6];
  const Floats even[] = {outer + wide, inner + narrow, inner - narrow, outer - wide};
  EDGEFOLD_UNROLL(4)
  for (int k = 0; k < 4; ++k) v[k] = even[k] + odd[k], v[7 - k] = even[k] - odd[k];
}

// A patch counts half at its rim. The weights of the patches that hold a pixel sum to 1.
constexpr float patch_weight(int step, int place) {
  const bool on_rim = place == 0 || place == kPatchSide - 1;
  const float total = step == 2 ? 3.5f : place % 4 == 0 || place % 4 == 3 ? 1.5f : 2;
  return (on_rim ? 0.5f : 1) / total;
}

// Rings of the patches' rows, each transformed along itself.
struct Strip {
  Eight rows[kPatchSide], losses[kPatchSide];
};

// Adds what the patches that start at row `top` lose. The weights are the same for a patch and for
// its transpose, which is how it is held here.
template <int kStep>
EDGEFOLD_APART void shrink_patches(Strip& strip, int top, Floats inverse_noise,
                                   const Shrinkage& shrinkage) {
  Eight coefficients[kPatchSide], sizes[kPatchSide];
  Floats whole = 0;
  for (int u = 0; u < kPatchSide; ++u) {
    Eight column;
    EDGEFOLD_UNROLL(8)
    for (int y = 0; y < kPatchSide; ++y) column[y] = strip.rows[(top + y) & 7][u];
    to_cosines(column);
    if (u == 0) column[0] = 0;
    Floats sum = 0;
    EDGEFOLD_UNROLL(8)
    for (int v = 0; v < kPatchSide; ++v) {
      coefficients[u][v] = column[v];
      sum += sizes[u][v] = abs(column[v]) * shrinkage.inverse_sigmas[u * kPatchSide + v];
    }
    whole += sum;
  }

  static constexpr float kNothing[kPatchSide * kLanes] = {};
  for (int u = 0; u < kPatchSide; ++u) {
    const float* const before = u > 0 ? reinterpret_cast<float*>(sizes[u - 1]) : kNothing;
    const float* const after = u < 7 ? reinterpret_cast<float*>(sizes[u + 1]) : kNothing;
    Eight column;
    EDGEFOLD_UNROLL(8)
    for (int v = 0; v < kPatchSide; ++v) {
      const Shrinkage::Weights& weights = shrinkage.weights[u * kPatchSide + v];
      Floats beside = load(before + v * kLanes) + load(after + v * kLanes);
      if (v > 0) beside += sizes[u][v - 1];
      if (v < 7) beside += sizes[u][v + 1];
      const Floats sum =
          weights.own * sizes[u][v] + weights.beside * beside + weights.whole * whole;
      const Floats evidence = at_least(sum * inverse_noise + weights.bias, 0),
                   square = evidence * evidence;
      column[v] = coefficients[u][v] * reciprocal(square * square + 1.0f);
    }
    from_cosines(column);
    EDGEFOLD_UNROLL(8)
    for (int y = 0; y < kPatchSide; ++y) {
      Floats& loss = strip.losses[(top + y) & 7][u];
      loss = y < kPatchSide - kStep ? loss + patch_weight(kStep, y) * column[y]
                                    : patch_weight(kStep, y) * column[y];
    }
  }
}

template <int kStep>
void shrink_cosines_at(const DenoisePlanes& planes, const Shrinkage& shrinkage,
                       std::ptrdiff_t height, std::ptrdiff_t pairs, float* scratch) {
  const auto& [noisy, estimate, noise, noise_stride] = planes;
  const auto earlier = reinterpret_cast<Floats(*)[6]>(scratch);
  std::memset(scratch, 0, height * sizeof(earlier[0]));
  Strip strip;
  for (Eight& row : strip.losses) {
    for (Floats& loss : row) loss = 0;
  }

  for (std::ptrdiff_t x = 0; x < pairs; x += kLanes) {
    const auto read_row = [&](int y) EDGEFOLD_IN_PLACE {
      Eight row;
      EDGEFOLD_UNROLL(8)
      for (int k = 0; k < kPatchSide; ++k)
        row[k] = load((k % 2 ? noisy.odd : noisy.even) + y * noisy.stride + x + k / 2);
      to_cosines(row);
      EDGEFOLD_UNROLL(8)
      for (int k = 0; k < kPatchSide; ++k) strip.rows[y & 7][k] = row[k];
    };
    // A pixel also lies in the three patches to its left, which may be in the strip before.
    const auto write_row = [&](int y) EDGEFOLD_IN_PLACE {
      Eight row;
      EDGEFOLD_UNROLL(8)
      for (int k = 0; k < kPatchSide; ++k) row[k] = strip.losses[y & 7][k];
      from_cosines(row);
      row[0] *= 0.5f, row[7] *= 0.5f;
      Floats* const last = earlier[y];
      EDGEFOLD_UNROLL(2)
      for (int k = 0; k < 2; ++k) {
        const Floats loss = (row[k] + slide<kLanes - 1>(last[k], row[2 + k])) +
                            (slide<kLanes - 2>(last[2 + k], row[4 + k]) +
                             slide<kLanes - 3>(last[4 + k], row[6 + k]));
        store(
            (k ? estimate.odd : estimate.even) + y * estimate.stride + x,
            load((k ? noisy.odd : noisy.even) + y * noisy.stride + x) - patch_weight(2, 1) * loss);
      }
      EDGEFOLD_UNROLL(6)
      for (int k = 0; k < 6; ++k) last[k] = row[2 + k];
    };

    for (int top = kStep - kPatchSide, next = top; top < height; top += kStep) {
      for (; next < top + kPatchSide; ++next) read_row(next);
      const float* const middle = noise + (top / 2 + 1) * noise_stride + x + 1;
      shrink_patches<kStep>(strip, top, 2.0f / (load(middle) + load(middle + noise_stride + 1)),
                            shrinkage);
      for (int y = top; y >= 0 && y < top + kStep; ++y) write_row(y);
    }
  }
}

void shrink_cosines(const DenoisePlanes& planes, const Shrinkage& shrinkage, int step,
                    std::ptrdiff_t height, std::ptrdiff_t pairs, float* scratch) {
  (step == 2 ? shrink_cosines_at<2> : shrink_cosines_at<4>)(planes, shrinkage, height, pairs,
                                                            scratch);
}

}  // namespace
}  // namespace edgefold
