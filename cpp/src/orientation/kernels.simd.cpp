#include "orientation/kernels.hpp"

#include "orientation/kalman.simd.hpp"
#include "orientation/resampling.simd.hpp"
#include "orientation/tensor_svd.simd.hpp"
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

// For the Kalman filter, a direction is a doubled angle.
struct Flat {
  static constexpr int kComponents = 2, kChannels = TensorRow::channels, kHalving = 4;
  static constexpr float kDoubtfulShare = tuning::kDoubtfulShare;

  static EDGEFOLD_INLINE Reading<2> read(const float* tensor, Size stride, Floats aliased, float) {
    const Floats energy = load(tensor + TensorRow::energy * stride);
    const Vector measured = anisotropy(tensor, stride, energy + aliased), unit = measured.unit();
    return {
        {unit.x, unit.y}, measured.square(), energy, load(tensor + TensorRow::support * stride)};
  }
};

void interpolate(const float* above, const float* below, float down, BlockPlaces places, Size count,
                 float* to) {
  for (Size i = 0; i < count; i += kLanes) {
    const Floats along = load(places.onward + i);
    store(to + i, with_samples(places.sample + i, [&](auto read) EDGEFOLD_IN_PLACE {
            const auto column = [&](int on) {
              return fma(Floats(down), read(below, on), (1 - down) * read(above, on));
            };
            return fma(along, column(1), (1.0f - along) * column(0));
          }));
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
    const Floats incoherence = at_least((1.0f - c) * (1.0f + c), kFinestIncoherence);
    store_some(to + i, count - i, exp(0.5f * at_least(n - 1.0f, 0.0f) * log(incoherence)));
  }
}

}  // namespace

template <>
const OrientationKernels& kernel_table<OrientationKernels, kIsa>() {
  static constexpr OrientationKernels table{
      fuse,     innovate<Flat>,    update<Flat>,    interpolate,
      describe, describe_enlarged, describe_blocks, dominance,
      p_value};
  return table;
}

}  // namespace edgefold
