#include "output/summary_kernels.hpp"
#include "simd/lanes.hpp"

namespace edgefold {
namespace {

using Size = std::ptrdiff_t;

EDGEFOLD_INLINE Floats load_up_to(const float* from, Size left) {
  if (left >= kLanes) return load(from);
  float lanes[kLanes] = {};
  for (int lane = 0; lane < left; ++lane) lanes[lane] = from[lane];
  return load(lanes);
}

EDGEFOLD_INLINE Floats least_coherence(const Franchise& franchise, const std::uint8_t* support,
                                       Size left) {
  if (left >= kLanes && all(widen(support) == 255)) return franchise.least_coherence[255];
  float lanes[kLanes] = {};
  for (int lane = 0; lane < kLanes && lane < left; ++lane)
    lanes[lane] = franchise.least_coherence[support[lane]];
  return load(lanes);
}

void votes(const Franchise& franchise, VoterRow from, Size count, float* to) {
  const float scale = franchise.full_strength > 0 ? 1 / franchise.full_strength : 0;
  for (Size i = 0; i < count; i += kLanes) {
    const Size left = count - i;
    const Floats coherence = load_up_to(from.coherence + i, left);
    const Floats energy = load_up_to(from.energy + i, left);
    const Floats least = from.support ? least_coherence(franchise, from.support + i, left)
                                      : Floats(franchise.least_coherence[255]);
    Floats vote = from.weights ? load_up_to(from.weights + i, left) : Floats(1);
    if (scale > 0) {
      const Floats share = at_most(energy * coherence * scale, 1.0f);
      vote *= (1 + kFaintShare) * share * share / (share + kFaintShare);
    }
    const Mask counts = (coherence >= least) & (energy >= franchise.least_energy) & (vote > 0.0f);
    store(to + i, select(counts & first_lanes(left), vote, Floats(0)));
  }
}

// The angles, with 0 for NaN.
EDGEFOLD_INLINE Floats voters_angles(const float* angles, Size left, float* votes) {
  const Floats angle = load_up_to(angles, left);
  store(votes, select(isnan(angle), Floats(0), load(votes)));
  return select(isnan(angle), Floats(0), angle);
}

void add_up(const float* angles, Size count, float* votes, float* cosines, float* sines,
            float* sums) {
  Floats cosine_sum = 0, sine_sum = 0, vote_sum = 0, voters = 0;
  for (Size i = 0; i < count; i += kLanes) {
    const Floats angle = voters_angles(angles + i, count - i, votes + i), vote = load(votes + i);
    // Taylor's series, good to 6e-8 within a quarter turn.
    const Floats q = angle * angle;
    const Floats sin =
        angle *
        (1.0f +
         q * (-1.0f / 6 +
              q * (1.0f / 120 + q * (-1.0f / 5040 + q * (1.0f / 362880 - q * (1.0f / 39916800))))));
    const Floats cos =
        1.0f +
        q * (-0.5f + q * (1.0f / 24 +
                          q * (-1.0f / 720 + q * (1.0f / 40320 + q * (-1.0f / 3628800 +
                                                                      q * (1.0f / 479001600))))));
    const Floats cosine = vote * (cos - sin) * (cos + sin), sine = vote * 2.0f * sin * cos;
    store(cosines + i, cosine), store(sines + i, sine);
    cosine_sum += cosine, sine_sum += sine, vote_sum += vote, voters += choose(vote > 0.0f, 1, 0);
  }
  sums[0] = reduce_add(cosine_sum), sums[1] = reduce_add(sine_sum);
  sums[2] = reduce_add(vote_sum), sums[3] = reduce_add(voters);
}

void bins_of(const float* angles, int bins, Size count, float* votes, std::int32_t* to) {
  const float per_radian = bins / kPi, middle = 0.5f * bins, last = bins - 1.0f;
  for (Size i = 0; i < count; i += kLanes) {
    const Floats angle = voters_angles(angles + i, count - i, votes + i);
    store(to + i, to_ints(clamp(angle * per_radian + middle, 0.0f, last)));
  }
}

void colours(const float* angles, const float* coherence, const float* luma, float black,
             float gain, Size count, std::int32_t* to) {
  for (Size i = 0; i < count; i += kLanes) {
    const Floats hue = load_up_to(angles + i, count - i) * (6 / kPi) + 3.0f;
    const Floats saturation =
        select(isnan(hue), Floats(0), clamp(load_up_to(coherence + i, count - i), 0.0f, 1.0f));
    const Floats value = 255.0f * clamp((load(luma + i) - black) * gain, 0.0f, 1.0f);
    const auto byte = [&](Floats pure) {
      return to_ints(value * (1.0f - saturation * (1.0f - clamp(pure, 0.0f, 1.0f))) + 0.5f);
    };
    store(to + i, byte(abs(hue - 3.0f) - 1.0f) | byte(2.0f - abs(hue - 2.0f)) << 8 |
                      byte(2.0f - abs(hue - 4.0f)) << 16);
  }
}

}  // namespace

template <>
const SummaryKernels& kernel_table<SummaryKernels, kIsa>() {
  static constexpr SummaryKernels table{votes, add_up, bins_of, colours};
  return table;
}

}  // namespace edgefold
