#include "image/tensor.simd.hpp"

#include "image/halving.simd.hpp"

namespace edgefold {
namespace {

// Gradients. Differences come first, so that a flat image gives exactly 0.

EDGEFOLD_INLINE Vector scharr_at(const float* above, const float* row, const float* below) {
  constexpr float kSide = kScharr.smooth[0] * kScharr.derive[1];
  constexpr float kCorner = kScharr.smooth[1] * kScharr.derive[1];
  const Floats falling = load(below + 1) - load(above - 1);
  const Floats rising = load(above + 1) - load(below - 1);
  // The centre has no weight, but a missing one must leave the gradient missing.
  return {kCorner * (falling + rising) + kSide * (load(row + 1) - load(row - 1)),
          kCorner * (falling - rising) + kSide * (load(below) - load(above)) + 0.0f * load(row)};
}

EDGEFOLD_INLINE Mask is_present(Vector gradient) { return !isnan(gradient.x + gradient.y); }

EDGEFOLD_INLINE void store_gradient(float* to, Size stride, Vector gradient, Floats trust) {
  const Mask present = is_present(gradient);
  store(to, select(present, gradient.x, Floats(0)));
  store(to + stride, select(present, gradient.y, Floats(0)));
  store(to + GradientRow::trust * stride, select(present, trust, Floats(0)));
}

void scharr(const float* const* rows, Size count, Size stride, float* gradients) {
  const float *above = rows[0], *row = rows[1], *below = rows[2];
  for (Size i = 0; i < count; i += kLanes) {
    store_gradient(gradients + i, stride, scharr_at(above + i, row + i, below + i), 1.0f);
  }
}

template <const GradientTaps& kTaps, bool kFallsBack>
void wide_filter(const float* const* rows, Size count, Size stride, float* gradients) {
  constexpr int kRadius = kTaps.radius;
  const float* near[2 * kRadius + 1];
  for (int k = 0; k <= 2 * kRadius; ++k) near[k] = rows[k];
  const auto down = [&](Size i) EDGEFOLD_IN_PLACE {
    const auto at = [&](int k) { return load(near[kRadius + k] + i); };
    return Vector{smoothed<kTaps>(at), derived<kTaps>(at)};
  };
  const Vector before = down(-kLanes), first = down(0);
  Neighbours level(before.x, first.x), slope(before.y, first.y);
  Vector next = down(kLanes);  // runs ahead, so that the sums along need not wait for it
  for (Size i = 0; i < count; i += kLanes) {
    level.advance(next.x), slope.advance(next.y);
    Vector gradient{derived<kTaps>([&](int k) EDGEFOLD_IN_PLACE { return level.at(k); }),
                    smoothed<kTaps>([&](int k) EDGEFOLD_IN_PLACE { return slope.at(k); })};
    // The derivative along reads every column but the centre's.
    const Mask whole = !isnan(gradient.x + level.at(0));
    if (i + kLanes < count) next = down(i + 2 * kLanes);
    if (all(whole)) {
      store_vector(gradients + i, stride, gradient);
      store(gradients + i + GradientRow::trust * stride, Floats(1));
      continue;
    }
    const Vector small =
        kFallsBack ? scharr_at(near[kRadius - 1] + i, near[kRadius] + i, near[kRadius + 1] + i)
                         .times(kFallbackTrust)
                   : Vector{NAN, NAN};
    gradient = {select(whole, gradient.x, small.x), select(whole, gradient.y, small.y)};
    store_gradient(gradients + i, stride, gradient, choose(whole, 1, kFallbackTrust));
  }
}

void gradients(GradientFilter filter, const float* const* rows, Size count, Size stride,
               float* to) {
  if (filter == GradientFilter::scharr) return scharr(rows, count, stride, to);
  (filter == GradientFilter::sobel ? wide_filter<kSobel, false>
                                   : wide_filter<kFarid, true>)(rows, count, stride, to);
}

// Their tensor.

template <class Weights>
EDGEFOLD_INLINE Gram gram_at(const Column<Weights>& column, const Weights& weight, Size row_stride,
                             Size i) {
  Gram sums;
  for (int k = 0; k < weight.size(); ++k) {
    const Vector gradient = load_vector(column.rows[k] + i, row_stride);
    sums.add(gradient.times(weight[k]), gradient);
  }
  return sums;
}

void gram(const float* const* rows, Size row_stride, const float* weights, int taps, Size count,
          Size stride, float* tensors) {
  with_taps(weights, taps, [=](auto weight) {
    const Column column(weight, rows);
    for (Size i = 0; i < count; i += kLanes) {
      const Gram sums = gram_at(column, weight, row_stride, i);
      store_vector(tensors + i, stride, sums.doubled());
      store(tensors + i + TensorRow::energy * stride, sums.energy());
    }
  });
}

void halved_gram(const float* const* rows, Size row_stride, const float* weights, Size count,
                 Size stride, float* tensors) {
  constexpr Size kAhead = 256;  // a stored level is in no near cache
  const Taps<4> weight(weights);
  const Column column(weight, rows);
  const auto down = [&](Size i)
                        EDGEFOLD_IN_PLACE { return gram_at(column, weight, row_stride, i); };
  const Gram before = down(-kLanes), first = down(0), second = down(kLanes);
  Halving cosines(before.doubled().x, first.doubled().x, second.doubled().x);
  Halving sines(before.doubled().y, first.doubled().y, second.doubled().y);
  Halving energies(before.energy(), first.energy(), second.energy());
  for (Size i = 0; i < count; i += kLanes) {
    const Gram low = down(2 * i + 2 * kLanes),
               high = i + kLanes < count ? down(2 * i + 3 * kLanes) : low;
    for (int k = 0; k < TensorRow::channels; ++k) prefetch(tensors + k * stride + i + kAhead);
    store_vector(tensors + i, stride,
                 {cosines.next(weight, low.doubled().x, high.doubled().x),
                  sines.next(weight, low.doubled().y, high.doubled().y)});
    store(tensors + i + TensorRow::energy * stride,
          energies.next(weight, low.energy(), high.energy()));
  }
}

void pool_trust(const float* const* rows, Size row_stride, const float* weights, int taps,
                Size count, float* to) {
  with_taps(weights, taps, [=](auto weight) {
    const Column column(weight, rows);
    for (Size i = 0; i < count; i += kLanes) {
      store(to + i, weighted_sum(weight, [&](int k) {
              const Floats trust = load(column.rows[k] + i + GradientRow::trust * row_stride);
              return trust * trust;
            }));
    }
  });
}

}  // namespace

template <>
const TensorKernels& kernel_table<TensorKernels, kIsa>() {
  static constexpr TensorKernels table{gradients, gram, halved_gram, pool_trust};
  return table;
}

}  // namespace edgefold
