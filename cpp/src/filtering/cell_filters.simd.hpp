// The correction. A lane is a block of 2 x 2 px, whose pixels share a cell and so one look-up.
#pragma once

#include "filtering/denoise_kernels.hpp"
#include "simd/gathers.hpp"
#include "simd/sideways.hpp"

namespace edgefold {
namespace {

// The pixel (y, x) of each block, for the blocks that start at row 0 and at the pair `first`.
template <class T>
EDGEFOLD_INLINE Floats pixel_of(const Split<T>& plane, std::ptrdiff_t first, int y, int x) {
  return load((x & 1 ? plane.odd : plane.even) + y * plane.stride + first + (x >> 1));
}

template <class T>
EDGEFOLD_INLINE Split<T> from_row(const Split<T>& plane, std::ptrdiff_t y) {
  return {plane.even + y * plane.stride, plane.odd + y * plane.stride, plane.stride};
}

// Three rows, `stride` apart, from the pair -1 on: each block's xx - yy, xy and xx + yy.
void block_products(const Split<float>& plane, std::ptrdiff_t pairs, float* to,
                    std::ptrdiff_t stride) {
  for (std::ptrdiff_t i = 0; i < pairs + 2; i += kLanes) {
    Floats xx = 0, xy = 0, yy = 0;
    EDGEFOLD_UNROLL(4)
    for (int k = 0; k < 4; ++k) {
      const int y = k / 2, x = k % 2;
      const Floats across = pixel_of(plane, i - 1, y, x + 1) - pixel_of(plane, i - 1, y, x - 1),
                   down = pixel_of(plane, i - 1, y + 1, x) - pixel_of(plane, i - 1, y - 1, x);
      xx += across * across, xy += across * down, yy += down * down;
    }
    store(to + i, xx - yy), store(to + stride + i, xy), store(to + 2 * stride + i, xx + yy);
  }
}

// (cosine, sine) has twice the gradient's angle. `scale` turns `energy` into variances of noise.
EDGEFOLD_INLINE Ints cell_of(Floats cosine, Floats sine, Floats energy, Floats scale) {
  constexpr float kTangents[] = {0.19891237f, 0.66817864f, 1.49660576f,
                                 5.02733949f};  // of odd 32nds
  Floats angle = 0, coherence = 0;
  for (const float tangent : kTangents) angle = incr_if(angle, abs(sine) > tangent * abs(cosine));
  angle = select(cosine < 0.0f, kCellAngles / 2.0f - angle, angle);
  angle = select(sine < 0.0f, -angle, angle);

  const Floats lead = sqrt(cosine * cosine + sine * sine);
  for (const float bound : kCoherenceBounds) coherence = incr_if(coherence, lead > bound * energy);

  // The first strength ends at 2^-9, and each is four times the last.
  const Ints exponent = as_ints(clamp(energy * scale, 0x1p-11f, 0x1p7f)) >> 23;
  const Ints strength = (exponent - (127 - 11)) >> 1;
  return (((strength << 2) + to_ints(coherence)) << 4) + (to_ints(angle) & (kCellAngles - 1));
}
static_assert(kCellAngles == 16 && kCellCoherences == 4 && kCellStrengths == 10);

// Adds to the four sums of each block, and returns the next weights.
template <int kReach, class T>
EDGEFOLD_INLINE const Floats* add_pairs(const Split<T>& plane, std::ptrdiff_t first,
                                        const Floats* weights, Floats (&sums)[4]) {
  EDGEFOLD_UNROLL(5)
  for (int y = 0; y <= kFilterRadius; ++y) {
    EDGEFOLD_UNROLL(9)
    for (int x = -kFilterRadius; x <= kFilterRadius; ++x) {
      if ((y == 0 && x <= 0) || x * x + y * y > kReach) continue;
      const Floats weight = *weights++;
      EDGEFOLD_UNROLL(4)
      for (int k = 0; k < 4; ++k) {
        sums[k] += weight * (pixel_of(plane, first, k / 2 + y, k % 2 + x) +
                             pixel_of(plane, first, k / 2 - y, k % 2 - x));
      }
    }
  }
  return weights;
}

EDGEFOLD_APART void filter_row(const Split<const float> noisy, const Split<float> estimate,
                               const std::int32_t* starts, const float* filters, const float* noise,
                               float sigma, std::ptrdiff_t pairs, float* to, std::ptrdiff_t stride,
                               float* added) {
  for (std::ptrdiff_t i = 0; i < pairs; i += kLanes) {
    Floats weights[kFilterTaps], sums[4] = {0, 0, 0, 0};
    for (int k = 0; k < kFilterTaps; k += 8) gather_four<2>(filters + k, starts + i, weights + k);
    const Floats* const centres = add_pairs<kNoisyReach>(
        noisy, i, add_pairs<kEstimateReach>(estimate, i, weights, sums), sums);

    const Floats limit = kLargestCorrection * sigma * load(noise + i);
    Floats total = load(added + i);
    EDGEFOLD_UNROLL(4)
    for (int k = 0; k < 4; ++k) {
      const Floats own = pixel_of(estimate, i, k / 2, k % 2);
      sums[k] += centres[0] * pixel_of(noisy, i, k / 2, k % 2) + centres[1] * own;
      const Floats correction = clamp(sums[k], -limit, limit);
      total += correction, sums[k] = own + correction;
    }
    store(added + i, total);
    for (int y = 0; y < 2; ++y) {
      store(to + y * stride + 2 * i, zip_lo(sums[2 * y], sums[2 * y + 1]));
      store(to + y * stride + 2 * i + kLanes, zip_hi(sums[2 * y], sums[2 * y + 1]));
    }
  }
}

// For each lane, the sum of its quad.
EDGEFOLD_INLINE Floats over_quad(Floats value) {
  return sums_within_quads(value, value, value, value);
}
static_assert(kBalancedSide == 8);

// Takes out of each square what was `added` to it, and most where the noise is strong.
void balance(const float* added, const float* noise, std::ptrdiff_t noise_stride,
             std::ptrdiff_t pairs, float* to, std::ptrdiff_t stride) {
  for (std::ptrdiff_t i = 0; i < pairs; i += kLanes) {
    Floats variances[4], total = 0;
    for (int y = 0; y < 4; ++y) {
      const Floats factor = load(noise + y * noise_stride + i);
      total += variances[y] = factor * factor;
    }
    const Floats share = over_quad(load(added + i)) / (4.0f * over_quad(total));
    for (int y = 0; y < kBalancedSide; ++y) {
      float* const row = to + y * stride + 2 * i;
      const Floats excess = share * variances[y / 2];
      store(row, load(row) - zip_lo(excess, excess));
      store(row + kLanes, load(row + kLanes) - zip_hi(excess, excess));
    }
  }
}

void apply_filters(const DenoisePlanes& planes, const float* filters, float sigma,
                   std::ptrdiff_t height, std::ptrdiff_t pairs, float* scratch, float* to,
                   std::ptrdiff_t stride) {
  const std::ptrdiff_t length = (pairs / kMaxLanes + 2) * kMaxLanes;
  float *above = scratch, *own = above + 3 * length, *below = own + 3 * length;
  float* const added = below + 3 * length;
  auto* const starts = reinterpret_cast<std::int32_t*>(added + length);
  block_products(from_row(planes.estimate, -2), pairs, above, length);
  block_products(planes.estimate, pairs, own, length);

  for (std::ptrdiff_t y = 0; y < height; y += 2) {
    block_products(from_row(planes.estimate, y + 2), pairs, below, length);
    for (std::ptrdiff_t i = 0; i < 3 * length; i += kLanes)  // [1 2 1] down, and then along
      store(above + i, load(above + i) + load(below + i) + 2.0f * load(own + i));
    const float* const noise = planes.noise + y / 2 * planes.noise_stride;
    for (std::ptrdiff_t i = 0; i < pairs; i += kLanes) {
      const auto pooled = [&](int product) EDGEFOLD_IN_PLACE {
        const float* const from = above + product * length + i;
        return load(from) + load(from + 2) + 2.0f * load(from + 1);
      };
      // The window's weights sum to 64, and a difference is twice the gradient.
      const Floats unit = 16 * sigma * load(noise + i);
      store(starts + i,
            cell_of(pooled(0), 2.0f * pooled(1), pooled(2), 1.0f / (unit * unit)) * kFilterTaps);
    }
    if (y % kBalancedSide == 0) std::memset(added, 0, length * sizeof(float));
    filter_row(from_row(planes.noisy, y), from_row(planes.estimate, y), starts, filters, noise,
               sigma, pairs, to + y * stride, stride, added);
    if (const std::ptrdiff_t top = y + 2 - kBalancedSide; top % kBalancedSide == 0) {
      balance(added, planes.noise + top / 2 * planes.noise_stride, planes.noise_stride, pairs,
              to + top * stride, stride);
    }
    float* const spare = above;
    above = own, own = below, below = spare;
  }
}

}  // namespace
}  // namespace edgefold
