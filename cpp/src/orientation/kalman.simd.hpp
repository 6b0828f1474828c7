// The Kalman filter across scales, for images and volumes alike. A `Space` says how many components
// a direction has, how many channels a tensor has, how many samples become one on halving, how much
// of a doubtful measurement to keep, and how to `read` a tensor.
#pragma once

#include "image/tensor.simd.hpp"
#include "orientation/kernels.hpp"
#include "orientation/tuning.hpp"

namespace edgefold {
namespace {

// An axis, in a form that can be averaged: the same for a vector and its opposite.
template <int kSize>
struct Direction {
  Floats parts[kSize];

  template <class Part>
  static EDGEFOLD_INLINE Direction of(Part part) {
    Direction made;
    EDGEFOLD_UNROLL(6)
    for (int k = 0; k < kSize; ++k) made.parts[k] = part(k);
    return made;
  }
  static EDGEFOLD_INLINE Direction at(const float* from, Size stride) {
    return of([&](int k) { return load(from + k * stride); });
  }
  EDGEFOLD_INLINE void store_at(float* to, Size stride) const {
    EDGEFOLD_UNROLL(6)
    for (int k = 0; k < kSize; ++k) store(to + k * stride, parts[k]);
  }
  EDGEFOLD_INLINE Direction operator-(const Direction& other) const {
    return of([&](int k) { return parts[k] - other.parts[k]; });
  }
  EDGEFOLD_INLINE Direction plus(Floats factor, const Direction& other) const {
    return of([&](int k) { return fma(factor, other.parts[k], parts[k]); });
  }
  EDGEFOLD_INLINE Direction times(Floats factor) const {
    return of([&](int k) { return parts[k] * factor; });
  }
  EDGEFOLD_INLINE Floats square() const {
    Floats sum = parts[0] * parts[0];
    EDGEFOLD_UNROLL(6)
    for (int k = 1; k < kSize; ++k) sum = fma(parts[k], parts[k], sum);
    return sum;
  }
  EDGEFOLD_INLINE Direction unit() const { return times(inverse_root(square() + kTiny)); }
};

// What one tensor says.
template <int kSize>
struct Reading {
  Direction<kSize> direction;  // of length 1
  Floats square;               // of the coherence
  Floats energy, support;
};

// The direction of one level, and its precision, from the tensors of its octaves.
template <class Space>
EDGEFOLD_INLINE Floats measure(const float* tensors, const Octaves& octaves, Size stride,
                               Direction<Space::kComponents>& direction) {
  using namespace tuning;
  using Axis = Direction<Space::kComponents>;
  Axis votes = Axis::of([](int) { return Floats(0); }), leader = votes;
  Floats best = kLeastPrecision, finer_energy = 0;
  float whole_window = octaves.samples, most = octaves.most_precision;
  for (int octave = 0; octave < octaves.count; ++octave) {
    const auto [own, square, energy, support] =
        Space::read(tensors + octave * Space::kChannels * stride, stride,
                    kAliasedShare * finer_energy, octave == 0 ? octaves.noise : 0);
    const Floats evidence = whole_window * support * square;
    const Floats incoherence = max(1.0f - square, Floats(kLeastIncoherence));
    Floats precision = at_most(
        max(evidence - kChanceCoherence, Space::kDoubtfulShare * evidence) * inverse(incoherence),
        most);
    if (octaves.count == 1) return direction = own, at_least(precision, best);
    if (octave > 0) {
      const Floats conflict = (own - leader).square() - kExpectedConflict * inverse(best);
      precision *= inverse(1.0f + precision * at_least(conflict, 0.0f));
    }
    const Mask leads = precision > best;
    const Axis challenger = own;
    leader = Axis::of([&](int k) { return select(leads, challenger.parts[k], leader.parts[k]); });
    // Squaring favours the best octave: the octaves share their noise, so they do not add up.
    votes = votes.plus(precision * precision, own);
    best = max(best, precision);
    finer_energy += energy;
    whole_window /= Space::kHalving, most *= kStaircaseGainPerOctave;
  }
  direction = votes.times(inverse(best * best)).unit();
  return best;
}

template <class Space>
void innovate(const float* tensors, Octaves octaves, Size count, Size stride, float* innovations) {
  using Axis = Direction<Space::kComponents>;
  using Row = InnovationRow<Space::kComponents>;
  for (Size i = 0; i < count; i += kLanes) {
    Axis own;
    store(innovations + i + Row::precision * stride,
          measure<Space>(tensors + i, octaves, stride, own));
    own.store_at(innovations + i + Row::own * stride, stride);
  }
  // As one loop, the chain of dependent steps is too long for the processor to overlap its turns.
  for (Size i = 0; i < count; i += kLanes) {
    const auto channel = [&](int number) { return innovations + i + number * stride; };
    const Axis own = Axis::at(channel(Row::own), stride);
    const Axis prior = Axis::at(channel(Row::prior), stride).unit();
    store(channel(Row::excess),
          load(channel(Row::precision)) * (own - prior).square() - tuning::kExpectedInnovation);
    prior.store_at(channel(Row::prior), stride);
  }
}

template <class Space>
void update(const float* innovations, const float* pooled, Size count, Size stride,
            float* estimates) {
  using namespace tuning;
  using Axis = Direction<Space::kComponents>;
  using Row = InnovationRow<Space::kComponents>;
  for (Size i = 0; i < count; i += kLanes) {
    const auto channel = [&](int number) { return innovations + i + number * stride; };
    const Axis own = Axis::at(channel(Row::own), stride);
    const Axis prior = Axis::at(channel(Row::prior), stride);
    const Floats precision = load(channel(Row::precision));
    const Floats excess = at_least(load(pooled + i + Row::excess * stride), 0.0f);
    const Floats variance =
        load(channel(Row::prior_variance)) + kLeastProcessNoise +
        kExcessGain * excess * inverse(load(pooled + i + Row::precision * stride));
    const Floats posterior = variance * inverse(variance * precision + 1.0f);
    prior.plus(posterior * precision, own - prior).store_at(estimates + i, stride);
    store(estimates + i + Space::kComponents * stride, posterior);
  }
}

}  // namespace
}  // namespace edgefold
