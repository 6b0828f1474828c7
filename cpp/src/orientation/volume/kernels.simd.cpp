#include "orientation/volume/kernels.hpp"

#include "image/taps.simd.hpp"
#include "orientation/resampling.simd.hpp"
#include "orientation/volume/symmetric.simd.hpp"
#include "simd/slides.hpp"

namespace edgefold {
namespace {

// Differences come first, so that a flat volume gives exactly 0.
template <const GradientTaps& kTaps>
void gradients_by(const float* const* voxels, Size count, Size stride, float* to) {
  constexpr int kRadius = kTaps.radius, kSide = 2 * kRadius + 1;
  const float* near[kSide * kSide];
  for (int k = 0; k < kSide * kSide; ++k) near[k] = voxels[k];
  // Smoothed along y and z, derived along y, and derived along z.
  const auto column = [&](Size i) EDGEFOLD_IN_PLACE {
    Floats level[kSide], through[kSide];
    EDGEFOLD_UNROLL(5)
    for (int y = 0; y < kSide; ++y) {
      const auto at = [&](int z) { return load(near[kSide * (kRadius + z) + y] + i); };
      level[y] = smoothed<kTaps>(at), through[y] = derived<kTaps>(at);
    }
    const auto level_at = [&](int y) { return level[kRadius + y]; };
    return Triple{smoothed<kTaps>(level_at), derived<kTaps>(level_at),
                  smoothed<kTaps>([&](int y) { return through[kRadius + y]; })};
  };
  Triple next = column(0);
  Neighbours x(NAN, next.x), y(NAN, next.y), z(NAN, next.z);
  for (Size i = 0; i < count; i += kLanes) {
    next = i + kLanes < count ? column(i + kLanes) : Triple{NAN, NAN, NAN};
    x.advance(next.x), y.advance(next.y), z.advance(next.z);
    const Triple gradient{derived<kTaps>([&](int k) EDGEFOLD_IN_PLACE { return x.at(k); }),
                          smoothed<kTaps>([&](int k) EDGEFOLD_IN_PLACE { return y.at(k); }),
                          smoothed<kTaps>([&](int k) EDGEFOLD_IN_PLACE { return z.at(k); })};
    // No derivative reads the centre.
    const Mask present = first_lanes(count - kRadius - i) & !isnan(gradient.x + x.at(0));
    const auto put = [&](int channel, Floats value) {
      store(to + channel * stride + i, select(present, value, Floats(0)));
    };
    put(GradientRow3::x, gradient.x), put(GradientRow3::y, gradient.y);
    put(GradientRow3::z, gradient.z), put(GradientRow3::trust, 1);
  }
}

void gradients(int radius, const float* const* voxels, Size count, Size stride, float* to) {
  (radius == kFineFilter.radius ? gradients_by<kFineFilter>
                                : gradients_by<kCoarseFilter>)(voxels, count, stride, to);
}

void gram(const float* const* rows, Size row_stride, const float* weights, int taps, Size count,
          Size stride, float* tensors) {
  with_taps(weights, taps, [=](auto weight) {
    const Column column(weight, rows);
    for (Size i = 0; i < count; i += kLanes) {
      Floats sums[TensorRow3::channels];
      for (Floats& sum : sums) sum = 0;
      for (int k = 0; k < weight.size(); ++k) {
        const auto at = [&](int channel) {
          return load(column.rows[k] + channel * row_stride + i);
        };
        const auto add = [&](int channel, Floats a, Floats b) {
          sums[channel] = fma(weight[k] * a, b, sums[channel]);
        };
        const Floats x = at(GradientRow3::x), y = at(GradientRow3::y), z = at(GradientRow3::z);
        add(TensorRow3::xx, x, x), add(TensorRow3::xy, x, y), add(TensorRow3::xz, x, z);
        add(TensorRow3::yy, y, y), add(TensorRow3::yz, y, z), add(TensorRow3::zz, z, z);
        add(TensorRow3::support, at(GradientRow3::trust), at(GradientRow3::trust));
      }
      EDGEFOLD_UNROLL(7)
      for (int k = 0; k < TensorRow3::channels; ++k) store(tensors + k * stride + i, sums[k]);
    }
  });
}

// Of the eigenvalues l1 >= l2 >= l3, it is 2 (l2 - l3) over their sum.
void line_likeness(const float* tensors, Octaves octaves, Size count, Size stride,
                   float* coherence) {
  for (Size i = 0; i < count; i += kLanes) {
    Floats best = load(coherence + i), finer_energy = 0;
    float whole_window = octaves.samples;
    for (int octave = 0; octave < octaves.count; ++octave, whole_window /= Solid::kHalving) {
      const float* tensor = tensors + octave * TensorRow3::channels * stride + i;
      const Symmetric sums = Symmetric::of_tensor(tensor, stride);
      const Floats energy = sums.trace();
      const LowEigenvalues low(
          sums.times(inverse(energy + tuning::kAliasedShare * finer_energy + kTiny)));
      // With r the inverse of chance, (2 gap - chance) / (1 - chance).
      const Floats r = root(whole_window * load(tensor + TensorRow3::support * stride)) *
                       (1 / tuning::kChanceLineLikeness);
      const Floats beyond_chance = (2.0f * low.gap * r - 1.0f) * inverse(at_least(r - 1.0f, 1.0f));
      best = at_least(beyond_chance, max(best, choose(energy > 0.0f, kFaintestCoherence, 0)));
      finer_energy += energy;
    }
    store(coherence + i, best);
  }
}

struct Fibre {
  Triple axis;
  Floats coherence, energy, support;

  template <class Channel>
  static EDGEFOLD_INLINE Fibre of(Channel at) {
    return {{at(FibreRow::x), at(FibreRow::y), at(FibreRow::z)},
            at(FibreRow::coherence),
            at(FibreRow::energy),
            at(FibreRow::support)};
  }
  EDGEFOLD_INLINE void store_at(float* to, Size stride) const {
    store_vector(to, stride, {axis.x, axis.y});
    store_vector(to + FibreRow::z * stride, stride, {axis.z, coherence});
    store_vector(to + FibreRow::energy * stride, stride, {energy, support});
  }
  // The other's axis is turned round if it points away.
  EDGEFOLD_INLINE Fibre mixed(const Fibre& other, Floats onward) const {
    const Floats stay = 1.0f - onward, aligned = onward ^ bitofsign(axis.dot(other.axis));
    const auto turn = [&](Floats a, Floats b) { return fma(aligned, b, stay * a); };
    const auto move = [&](Floats a, Floats b) { return fma(onward, b, stay * a); };
    return {{turn(axis.x, other.axis.x), turn(axis.y, other.axis.y), turn(axis.z, other.axis.z)},
            move(coherence, other.coherence),
            move(energy, other.energy),
            move(support, other.support)};
  }
};

void fibres(const float* estimates, const float* tensors, Size count, Size stride, float* to) {
  // Without any evidence, a blend is 0. It then becomes the identity, which favours no direction.
  constexpr float kLeastTrace = 1e-12f;
  for (Size i = 0; i < count; i += kLanes) {
    const Symmetric blend = Symmetric::of_dyad(estimates + i, stride).less(-kLeastTrace);
    const Fibre fibre{blend.times(inverse(blend.trace())).squared().squared().main_axis(),
                      load(estimates + EstimateRow3::coherence * stride + i),
                      Symmetric::of_tensor(tensors + i, stride).trace(),
                      load(tensors + TensorRow3::support * stride + i)};
    fibre.store_at(to + i, stride);
  }
}

void mix(const float* from, const float* towards, float onward, Size count, Size stride,
         float* to) {
  for (Size i = 0; i < count; i += kLanes) {
    const auto read = [&](const float* row) {
      return Fibre::of([&](int channel) { return load(row + channel * stride + i); });
    };
    read(from).mixed(read(towards), onward).store_at(to + i, stride);
  }
}

// Vector kPart of three that hold x, y and z in turn: first x and y, and then z among those.
template <unsigned kPart, bool kAddsZ>
struct Interleaving {
  static constexpr unsigned get(unsigned lane, unsigned) {
    const unsigned block = (kPart * kLanes + lane) / 3, axis = (kPart * kLanes + lane) % 3;
    return kAddsZ ? (axis == 2 ? kLanes + block : lane) : (axis == 1 ? kLanes + block : block);
  }
};

template <unsigned kPart>
EDGEFOLD_INLINE Floats interleaved(const Triple& v) {
  using xsimd::make_batch_constant;
  return shuffle(shuffle(v.x, v.y, make_batch_constant<unsigned, Interleaving<kPart, false>>()),
                 v.z, make_batch_constant<unsigned, Interleaving<kPart, true>>());
}

void describe(const float* fibres, Size stride, BlockPlaces places, const float* voxels, float unit,
              Size count, FieldRow3 to) {
  for (Size i = 0; i < count; i += kLanes) {
    const Fibre fibre = with_samples(places.sample + i, [&](auto read) EDGEFOLD_IN_PLACE {
      return Fibre::of([&](int channel) { return read(fibres + channel * stride, 0); })
          .mixed(Fibre::of([&](int channel) { return read(fibres + channel * stride, 1); }),
                 load(places.onward + i));
    });
    const Mask present = (fibre.coherence > 0.0f) & !isnan(voxels ? load(voxels + i) : Floats(0));
    const Floats energy = fibre.energy * inverse(fibre.support + kTiny) * unit * unit;
    const Floats coherence =
        select(fibre.coherence > 2 * kFaintestCoherence, at_most(fibre.coherence, 1.0f), Floats(0));
    const Triple axis =
        Triple{select(present, fibre.axis.x, Floats(NAN)), fibre.axis.y, fibre.axis.z}.unit();
    const Size left = count - i;
    store_some(to.coherence + i, left, select(present, coherence, Floats(0)));
    store_some(to.energy + i, left, select(present, energy, Floats(0)));
    float* const vectors = to.vector + 3 * i;
    store_some(vectors, 3 * left, interleaved<0>(axis));
    if (3 * left > kLanes) store_some(vectors + kLanes, 3 * left - kLanes, interleaved<1>(axis));
    if (3 * left > 2 * kLanes)
      store_some(vectors + 2 * kLanes, 3 * left - 2 * kLanes, interleaved<2>(axis));
  }
}

}  // namespace

template <>
const VolumeKernels& kernel_table<VolumeKernels, kIsa>() {
  static constexpr VolumeKernels table{
      gradients, gram, innovate<Solid>, update<Solid>, line_likeness, fibres, mix, describe};
  return table;
}

}  // namespace edgefold
