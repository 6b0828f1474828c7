// From tensors to the orientation field: the closed-form SVD, and the kernels that end in it.
#pragma once

#include "image/tensor.simd.hpp"
#include "orientation/kernels.hpp"
#include "simd/slides.hpp"

namespace edgefold {
namespace {

// The Gram matrix's eigenvalues s1^2 and s2^2 are (energy +- |(cosine, sine)|) / 2.

// Along the doubled angle, as long as the coherence. Dividing first keeps the squares in range.
EDGEFOLD_INLINE Vector anisotropy(const float* tensor, Size stride, Floats energy) {
  return load_vector(tensor, stride).times(inverse(energy + kTiny));
}

EDGEFOLD_INLINE Floats length_up_to_one(Vector vector) {
  return at_most(root(vector.square()), 1.0f);
}

EDGEFOLD_INLINE Floats dominance_of(Floats coherence) {
  return coherence / (1.0f + sqrt((1.0f - coherence) * (1.0f + coherence)));
}

// atan2(y, x) / 2 in (-pi / 2, pi / 2], to 6e-6 rad. It comes in two steps, so that a loop need not
// wait for the division.
struct HalfAngle {
  Floats axis, tangent;  // the nearest multiple of pi / 4, and of twice the angle from there

  static EDGEFOLD_INLINE HalfAngle of(Vector doubled) {
    const Floats x = abs(doubled.x), y = abs(doubled.y);
    const Mask steep = y > x;
    constexpr float kRightAngle = 1.5707962f;  // the last float below pi / 2
    const Floats axis = select(steep, Floats(kPi / 4), choose(doubled.x < 0.0f, kRightAngle, 0));
    const Floats below = choose(doubled.y < 0.0f, -0.0f, 0);
    const Floats sign = below ^ choose(steep ^ (doubled.x < 0.0f), -0.0f, 0);
    return {axis | below, (at_most(x, y) | sign) / (at_least(x, y) + kTiny)};
  }
  EDGEFOLD_INLINE Floats value() const { return fma(Floats(0.5f), small_atan(tangent), axis); }
};

struct Tensor {
  Vector doubled;
  Floats energy, support;
};

// `tensor_at(i)` is called for each vector in turn. `angle_at(i, tensor)` gives a doubled angle.
template <bool kMayMiss, class TensorAt, class AngleAt>
EDGEFOLD_INLINE void describe_vectors(TensorAt tensor_at, AngleAt angle_at, const float* pixels,
                                      float unit, Size count, FieldRow to) {
  const auto describe_at = [&](Size i, const FieldRow& out, Size at) EDGEFOLD_IN_PLACE {
    const Tensor tensor = tensor_at(i);
    const auto& [doubled, energy, support] = tensor;
    const Floats present = kMayMiss ? choose(isnan(load(pixels + i)), 0, 1) : Floats(1);
    HalfAngle angle = HalfAngle::of(angle_at(i, tensor));
    angle.axis = select(present * energy > 0.0f, angle.axis, Floats(NAN));
    store(out.coherence + at, present * length_up_to_one(doubled.times(1.0f / (energy + kTiny))));
    store(out.energy + at, present * energy / (support + kTiny) * unit * unit);
    store_bytes(out.support + at, to_ints(at_most(support, 1.0f) * 255.0f + 0.5f));
    return angle;
  };
  Size i = 0;
  HalfAngle last{0, 0};  // is stored a vector late
  for (; i + kLanes <= count; i += kLanes) {
    // The planes are too large for any cache.
    for (float* plane : {to.angle, to.coherence, to.energy}) prefetch(plane + i + 256);
    prefetch(to.support + i + 512);
    store(to.angle + (i ? i - kLanes : 0), last.value());
    last = describe_at(i, to, i);
  }
  if (i > 0) store(to.angle + i - kLanes, last.value());
  if (i == count) return;
  float spare[3][kLanes];
  std::uint8_t spare_support[kLanes];
  store(spare[0], describe_at(i, {spare[0], spare[1], spare[2], spare_support}, 0).value());
  for (Size lane = 0; i < count; ++i, ++lane) {
    to.angle[i] = spare[0][lane], to.coherence[i] = spare[1][lane], to.energy[i] = spare[2][lane];
    to.support[i] = spare_support[lane];
  }
}

template <class TensorAt, class AngleAt>
EDGEFOLD_INLINE void describe_row(TensorAt tensor_at, AngleAt angle_at, const float* pixels,
                                  float unit, Size count, FieldRow to) {
  pixels ? describe_vectors<true>(tensor_at, angle_at, pixels, unit, count, to)
         : describe_vectors<false>(tensor_at, angle_at, pixels, unit, count, to);
}

void describe(const float* tensors, const float* doubled, const float* pixels, float unit,
              Size count, Size stride, FieldRow to) {
  const auto tensor_at = [=](Size i) {
    return Tensor{load_vector(tensors + i, stride), load(tensors + i + TensorRow::energy * stride),
                  load(tensors + i + TensorRow::support * stride)};
  };
  const auto angle_at = [=](Size i, const Tensor&) { return load_vector(doubled + i, stride); };
  describe_row(tensor_at, angle_at, pixels, unit, count, to);
}

// Among the parents from the one before lane 0's own: each lane's own, or its other neighbour.
template <int kOdd, bool kOwn>
struct ParentLanes {
  static constexpr unsigned get(unsigned lane, unsigned) {
    const unsigned own = (lane + kOdd) / 2 + 1;
    return kOwn ? own : (lane + kOdd) % 2 ? own + 1 : own - 1;
  }
};

// Bilinear doubling, times 16.
template <int kOdd>
EDGEFOLD_INLINE Floats enlarged(ParentRows rows, Size at) {
  const Floats between = fma(Floats(3), load(rows.near + at - 1), load(rows.far + at - 1));
  return fma(Floats(3),
             swizzle(between, xsimd::make_batch_constant<unsigned, ParentLanes<kOdd, true>>()),
             swizzle(between, xsimd::make_batch_constant<unsigned, ParentLanes<kOdd, false>>()));
}

template <int kOdd>
void describe_enlarged_from(ParentRows tensors, ParentRows doubled, const float* pixels, float unit,
                            Size count, Size stride, FieldRow to) {
  const auto tensor_at = [=](Size i) EDGEFOLD_IN_PLACE {
    const auto channel = [&](int k) { return enlarged<kOdd>(tensors, (i >> 1) + k * stride); };
    return Tensor{{channel(TensorRow::cosine), channel(TensorRow::sine)},
                  channel(TensorRow::energy),
                  channel(TensorRow::support) * 0.0625f};
  };
  const auto angle_at = [=](Size i, const Tensor&) EDGEFOLD_IN_PLACE {
    return Vector{enlarged<kOdd>(doubled, i >> 1), enlarged<kOdd>(doubled, (i >> 1) + stride)};
  };
  // The unit, once squared, takes the 16 out of the energy.
  describe_row(tensor_at, angle_at, pixels, unit / 4, count, to);
}

void describe_enlarged(ParentRows tensors, ParentRows doubled, bool starts_odd, const float* pixels,
                       float unit, Size count, Size stride, FieldRow to) {
  (starts_odd ? describe_enlarged_from<1> : describe_enlarged_from<0>)(tensors, doubled, pixels,
                                                                       unit, count, stride, to);
}

// Sums of nine neighbours along a row, as one and two sums of four. A running sum would be cheaper,
// but its rounding would depend on where the row starts.
class SumOfNine {
 public:
  // Takes the row's next vector, and returns the sums centred on the one before it.
  EDGEFOLD_INLINE Floats next(Floats ones) {
    const Floats twos = ones + slide<kLanes - 1>(ones_, ones);
    const Floats fours = twos + slide<kLanes - 2>(twos_, twos);
    const Floats nines = fives_ + slide<4>(fours_, fours);
    fives_ = fours + slide<kLanes - 4>(ones_, ones);
    ones_ = ones, twos_ = twos, fours_ = fours;
    return nines;
  }

 private:
  Floats ones_ = 0, twos_ = 0, fours_ = 0, fives_ = 0;  // each lane ends its sum
};

void describe_blocks(const float* const* rows, Size row_stride, const float* support,
                     const float* pixels, float unit, Size count, FieldRow to) {
  static_assert(kUsualBlock == 9);

  const float* column[kUsualBlock];
  for (int k = 0; k < kUsualBlock; ++k) column[k] = rows[k];
  SumOfNine cosines, sines, energies;
  const auto sum_down = [&](Size i) EDGEFOLD_IN_PLACE {
    Gram sums;
    for (const float* row : column) {
      const Vector gradient = load_vector(row + i, row_stride);
      sums.add(gradient, gradient);
    }
    return Tensor{sums.doubled(), sums.energy(), 0};
  };
  // The sums down run a vector ahead of those along, and those of the SVD, so that no long chain
  // waits for another. A row has a vector's room before it, and further channels after it.
  Tensor down = sum_down(-kLanes);
  const auto advance = [&](Size i) EDGEFOLD_IN_PLACE {
    const Tensor block{
        {cosines.next(down.doubled.x), sines.next(down.doubled.y)}, energies.next(down.energy), 0};
    down = sum_down(i + kLanes);
    return block;
  };
  advance(-kLanes), advance(0);
  Tensor ahead = advance(kLanes);
  const auto tensor_at = [&](Size i) EDGEFOLD_IN_PLACE {
    const Tensor tensor{ahead.doubled, ahead.energy, load(support + i)};
    ahead = advance(i + 2 * kLanes);
    return tensor;
  };
  // These tensors are sums, and the unit, once squared, makes their energy a mean.
  describe_row(
      tensor_at, [](Size, const Tensor& tensor) { return tensor.doubled; }, pixels,
      unit / kUsualBlock, count, to);
}

}  // namespace
}  // namespace edgefold
