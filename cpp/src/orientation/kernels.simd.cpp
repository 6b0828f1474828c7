#include "orientation/kernels.hpp"

#include "orientation/tensor_svd.simd.hpp"
#include "orientation/tuning.hpp"
#include "simd/lanes.hpp"

namespace edgefold {
namespace {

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
  static constexpr OrientationKernels table{fuse,      innovate, update, describe, describe_blocks,
                                            dominance, p_value};
  return table;
}

}  // namespace edgefold
