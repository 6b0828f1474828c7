#include "orientation/kernels.hpp"

#include "orientation/tensor_svd.simd.hpp"
#include "orientation/tuning.hpp"
#include "simd/lanes.hpp"

namespace edgefold {
namespace {

// Gradients. Differences come first, so that a flat image gives exactly 0.

EDGEFOLD_INLINE Vector scharr_at(const float* above, const float* row, const float* below) {
  const Floats falling = load(below + 1) - load(above - 1);
  const Floats rising = load(above + 1) - load(below - 1);
  // The centre has no weight, but a missing one must leave the gradient missing.
  return {
      3.0f / 32 * (falling + rising) + 10.0f / 32 * (load(row + 1) - load(row - 1)),
      3.0f / 32 * (falling - rising) + 10.0f / 32 * (load(below) - load(above)) + 0.0f * load(row)};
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

// Farid and Simoncelli's 7-tap pair, with the derivative scaled to read 1 on a unit ramp.
template <class At>
EDGEFOLD_INLINE Floats farid_smooth(At at) {
  return 0.361117f * at(0) + 0.245410f * (at(1) + at(-1)) + 0.069321f * (at(2) + at(-2)) +
         0.004711f * (at(3) + at(-3));
}
template <class At>
EDGEFOLD_INLINE Floats farid_derive(At at) {
  return 0.193104f * (at(1) - at(-1)) + 0.125384f * (at(2) - at(-2)) + 0.018709f * (at(3) - at(-3));
}

void farid(const float* const* rows, Size count, Size stride, float* scratch, float* gradients) {
  const float* const near[] = {rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6]};
  float *smoothed = scratch, *derived = scratch + stride;
  for (Size i = -kLanes; i < count + 3; i += kLanes) {
    const auto down = [&](int k) { return load(near[3 + k] + i); };
    const Vector column{farid_smooth(down), farid_derive(down)};
    store_vector(scratch + i, stride, column);
  }
  for (Size i = 0; i < count; i += kLanes) {
    Vector gradient{farid_derive([&](int k) { return load(smoothed + i + k); }),
                    farid_smooth([&](int k) { return load(derived + i + k); })};
    // Neither derivative reads the centre.
    const Mask whole = !isnan(gradient.x + gradient.y + load(near[3] + i));
    if (!all(whole)) {
      const Vector small =
          scharr_at(near[2] + i, near[3] + i, near[4] + i).times(tuning::kFallbackTrust);
      gradient = {select(whole, gradient.x, small.x), select(whole, gradient.y, small.y)};
    }
    store_gradient(gradients + i, stride, gradient, choose(whole, 1, tuning::kFallbackTrust));
  }
}

// Pooling. The usual tap counts are compiled apart, so that their weights stay in registers.

template <int kCount>
struct Taps {
  Floats weights[kCount];
  explicit Taps(const float* from) {
    for (int k = 0; k < kCount; ++k) weights[k] = from[k];
  }
  static constexpr int size() { return kCount; }
  Floats operator[](int k) const { return weights[k]; }
};

struct AnyTaps {
  const float* weights;
  int count;
  int size() const { return count; }
  Floats operator[](int k) const { return weights[k]; }
};

template <class Loop>
EDGEFOLD_INLINE void with_taps(const float* weights, int count, Loop loop) {
  if (count == 4) return loop(Taps<4>(weights));
  if (count == 6) return loop(Taps<6>(weights));
  if (count == 7) return loop(Taps<7>(weights));
  if (count == 9) return loop(Taps<9>(weights));
  loop(AnyTaps{weights, count});
}

template <class Weights, class At>
EDGEFOLD_INLINE Floats weighted_sum(const Weights& weights, At at) {
  Floats sum = weights[0] * at(0);
  for (int k = 1; k < weights.size(); ++k) sum = fma(weights[k], at(k), sum);
  return sum;
}

// A local copy of the row pointers, which the compiler need not reload after each store.
template <class Weights>
struct Column {
  const float* const* rows;
  Column(const Weights&, const float* const* from) : rows(from) {}
};
template <int kCount>
struct Column<Taps<kCount>> {
  const float* rows[kCount];
  Column(const Taps<kCount>&, const float* const* from) {
    for (int k = 0; k < kCount; ++k) rows[k] = from[k];
  }
};

void gram(const float* const* rows, Size row_stride, const float* weights, int taps, Size count,
          Size stride, float* tensors) {
  with_taps(weights, taps, [=](auto weight) {
    const Column column(weight, rows);
    for (Size i = 0; i < count; i += kLanes) {
      Floats xx = 0, yy = 0, xy = 0;
      for (int k = 0; k < weight.size(); ++k) {
        const Vector gradient = load_vector(column.rows[k] + i, row_stride);
        const Vector weighted = gradient.times(weight[k]);
        xx = fma(weighted.x, gradient.x, xx);
        yy = fma(weighted.y, gradient.y, yy);
        xy = fma(weighted.x, gradient.y, xy);
      }
      store_vector(tensors + i, stride, {yy - xx, xy + xy});
      store(tensors + i + TensorRow::energy * stride, xx + yy);
    }
  });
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

void sum_down(const float* const* rows, Size offset, const float* weights, int taps, Size count,
              float* to) {
  constexpr Size kAhead = 512;  // the newest row comes from memory, and the next channel follows it
  with_taps(weights, taps, [=](auto weight) {
    const Column column(weight, rows);
    for (Size i = 0; i < count; i += kLanes) {
      prefetch(column.rows[weight.size() - 1] + offset + i + kAhead);
      store(to + i, weighted_sum(weight, [&](int k) { return load(column.rows[k] + offset + i); }));
    }
  });
}

template <class Weights>
EDGEFOLD_INLINE Floats sum_from(const Weights& weights, const float* from) {
#ifdef __AVX512F__
  // Every unaligned load spans two cache lines, and costs more than a permutation.
  if (weights.size() <= kLanes) {
    const Floats low = load(from), high = load(from + kLanes);
    return weighted_sum(weights, [&](int k) {
      return k == 0 ? low : Floats(_mm512_permutex2var_ps(low, to_ints(lane_numbers()) + k, high));
    });
  }
#endif
  return weighted_sum(weights, [&](int k) { return load(from + k); });
}

void sum_along(const float* from, const float* weights, int taps, Size count, float* to) {
  with_taps(weights, taps, [=](const auto weight) {
    for (Size i = 0; i < count; i += kLanes) store(to + i, sum_from(weight, from + i));
  });
}

struct EvenLanes {
  static constexpr unsigned get(unsigned lane, unsigned) { return 2 * lane; }
};

void halve_along(const float* from, const float* weights, int taps, Size count, float* to) {
  constexpr auto even = xsimd::make_batch_constant<unsigned, EvenLanes>();
  with_taps(weights, taps, [=](const auto weight) {
    for (Size i = 0; i < count; i += kLanes) {
      const float* at = from + 2 * i;
      store(to + i, shuffle(sum_from(weight, at), sum_from(weight, at + kLanes), even));
    }
  });
}

void enlarge(const float* near, const float* far, Size count, float* to) {
  const auto between = [&](Size i) { return fma(Floats(3), load(near + i), load(far + i)); };
  for (Size i = 0; i < count; i += kLanes) {
    const Floats own = 3.0f / 16 * between(i);
    const Floats left = fma(Floats(1.0f / 16), between(i - 1), own);
    const Floats right = fma(Floats(1.0f / 16), between(i + 1), own);
    store(to + 2 * i, zip_lo(left, right));
    store(to + 2 * i + kLanes, zip_hi(left, right));
  }
}

// Fusion across scales.

void fuse(const float* tensors, bool by_energy, Size count, Size stride, float* estimates) {
  for (Size i = 0; i < count; i += kLanes) {
    const Floats energy = load(tensors + i + TensorRow::energy * stride);
    const Floats support = load(tensors + i + TensorRow::support * stride);
    const Vector measured = anisotropy(tensors + i, stride, energy);
    const Floats weight =
        by_energy ? energy / (support + kTiny) : dominance_of(length_up_to_one(measured));
    float* quality = estimates + i + EstimateRow::quality * stride;
    const Floats gain = weight / (weight + load(quality) + kTiny);
    const Vector own = measured.unit(), parent = load_vector(estimates + i, stride);
    store_vector(estimates + i, stride,
                 {parent.x + gain * (own.x - parent.x), parent.y + gain * (own.y - parent.y)});
    store(quality, weight);
  }
}

void innovate(const float* tensors, int octaves, float samples, Size count, Size stride,
              float* innovations) {
  using namespace tuning;
  for (Size i = 0; i < count; i += kLanes) {
    Vector sum{0, 0}, leader{0, 0};
    Floats best = kLeastPrecision, finer_energy = 0, whole_window = samples;
    for (int octave = 0; octave < octaves; ++octave, whole_window *= 0.25f) {
      const float* tensor = tensors + i + octave * TensorRow::channels * stride;
      const Floats energy = load(tensor + TensorRow::energy * stride);
      const Floats n = whole_window * load(tensor + TensorRow::support * stride);
      const Vector measured = anisotropy(tensor, stride, energy + kAliasedShare * finer_energy);
      const Floats square = measured.square(), evidence = n * square;
      Floats precision = max(evidence - kChanceCoherence, kDoubtfulShare * evidence) /
                         max(1.0f - square, Floats(kLeastIncoherence));
      const Vector direction = measured.unit();
      if (octave > 0) {
        const Floats conflict = Vector{direction.x - leader.x, direction.y - leader.y}.square();
        precision /= 1.0f + precision * at_least(conflict - kExpectedConflict / best, 0.0f);
      }
      const Mask leads = precision > best;
      leader = {select(leads, direction.x, leader.x), select(leads, direction.y, leader.y)};
      // Squaring favours the best octave: the octaves share their noise, so they do not add up.
      const Vector vote = direction.times(precision * precision);
      sum = {sum.x + vote.x, sum.y + vote.y};
      best = max(best, precision);
      finer_energy += energy;
    }
    const auto channel = [&](int number) { return innovations + i + number * stride; };
    const Vector own = sum.times(1.0f / (best * best)).unit();
    const Vector prior = load_vector(channel(InnovationRow::prior_cosine), stride).unit();
    const Floats innovation = Vector{own.x - prior.x, own.y - prior.y}.square();
    store(channel(InnovationRow::precision), best);
    store(channel(InnovationRow::excess), best * innovation - kExpectedInnovation);
    store_vector(channel(InnovationRow::cosine), stride, own);
    store_vector(channel(InnovationRow::prior_cosine), stride, prior);
  }
}

void update(const float* innovations, const float* pooled, Size count, Size stride,
            float* estimates) {
  using namespace tuning;
  for (Size i = 0; i < count; i += kLanes) {
    const auto channel = [&](int number) { return innovations + i + number * stride; };
    const Vector own = load_vector(channel(InnovationRow::cosine), stride);
    const Vector prior = load_vector(channel(InnovationRow::prior_cosine), stride);
    const Floats precision = load(channel(InnovationRow::precision));
    const Floats excess = at_least(load(pooled + i + InnovationRow::excess * stride), 0.0f);
    const Floats variance = load(channel(InnovationRow::prior_variance)) + kLeastProcessNoise +
                            kExcessGain * excess / load(pooled + i);
    const Floats posterior = variance / (variance * precision + 1.0f), gain = posterior * precision;
    store_vector(estimates + i, stride,
                 {prior.x + gain * (own.x - prior.x), prior.y + gain * (own.y - prior.y)});
    store(estimates + i + EstimateRow::quality * stride, posterior);
  }
}

// Planes that follow from the coherence.

template <class T>
EDGEFOLD_INLINE Floats load_some(const T* from, Size left) {
  float lanes[kLanes] = {};
  if (left >= kLanes) {
    for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = from[lane];
  } else {
    for (int lane = 0; lane < left; ++lane) lanes[lane] = from[lane];
  }
  return load(lanes);
}

void dominance(const float* coherence, Size count, float* to) {
  for (Size i = 0; i < count; i += kLanes) {
    store_some(to + i, count - i, dominance_of(load_some(coherence + i, count - i)));
  }
}

// The paper's ((1 - R^2) / (1 + R^2))^(N - 1), which is (1 - coherence^2)^((N - 1) / 2).
void p_value(const float* coherence, const std::uint8_t* support, float samples, float power,
             Size count, float* to) {
  const auto samples_at = [&](Floats share) {
    return samples * (all(share == 1.0f) ? share : exp(power * log(share + kTiny)));
  };
  for (Size i = 0; i < count; i += kLanes) {
    const Floats c = load_some(coherence + i, count - i);
    const Floats n = samples_at(load_some(support + i, count - i) / 255.0f);
    const Floats incoherence = at_least((1.0f - c) * (1.0f + c), 1e-7f);  // a float's resolution
    store_some(to + i, count - i, exp(0.5f * at_least(n - 1.0f, 0.0f) * log(incoherence)));
  }
}

}  // namespace

template <>
const OrientationKernels& kernel_table<OrientationKernels, kIsa>() {
  static constexpr OrientationKernels table{
      scharr, farid,    gram,   pool_trust, sum_down,        sum_along, halve_along, enlarge,
      fuse,   innovate, update, describe,   describe_blocks, dominance, p_value};
  return table;
}

}  // namespace edgefold
