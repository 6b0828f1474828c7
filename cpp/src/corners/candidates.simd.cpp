#include "corners/candidate_kernels.hpp"
#include "image/tensor_kernels.hpp"
#include "simd/packer.hpp"
#include "simd/sideways.hpp"

namespace edgefold {
namespace {

using Size = std::ptrdiff_t;

void second_eigenvalues(const float* tensors, Size stride, Size count, float least_ratio,
                        float* to) {
  for (Size x = 0; x < count; x += kLanes) {
    const Floats cosine = load(tensors + x), sine = load(tensors + TensorRow::sine * stride + x);
    const Floats mean = 0.5f * load(tensors + TensorRow::energy * stride + x);
    const Floats gap = 0.5f * sqrt(cosine * cosine + sine * sine);
    store(to + x, select(mean - gap > least_ratio * (mean + gap), mean - gap, Floats(0)));
  }
}

Size peaks(const float* const* rows, Size count, float least, std::int32_t* columns) {
  const float *above = rows[0], *row = rows[1], *below = rows[2];
  const auto most_of_three = [](const float* at) EDGEFOLD_IN_PLACE {
    return at_least(at_least(load(at - 1), load(at)), load(at + 1));
  };
  Size found = 0;
  for (Size x = 1; x + 1 < count; x += kLanes) {
    const Floats value = load(row + x);
    const Floats before = at_least(at_least(most_of_three(above + x), load(row + x - 1)), least);
    const Floats after = at_least(most_of_three(below + x), load(row + x + 1));
    const Packer packer((value > before) & (value >= after) & first_lanes(count - 1 - x));
    packer.count_from(columns + found, Ints(static_cast<std::int32_t>(x)));
    found += packer.count();
  }
  return found;
}

GradientMoments moments(const float* centre, Size stride) {
  using M = GradientMoments;
  constexpr int kReach = M::kReach, kRows = (M::kSums + kLanes - 1) / kLanes * kLanes;
  Floats sums[kRows];
  for (Floats& sum : sums) sum = 0;
  for (int left = -kReach; left <= kReach; left += kLanes) {
    const Floats x = lane_numbers() + static_cast<float>(left);
    for (int row = -kReach; row <= kReach; ++row) {
      const float *const at = centre + row * stride + left, y = static_cast<float>(row);
      const Floats falling = load(at + stride + 1) - load(at - stride - 1),
                   rising = load(at - stride + 1) - load(at + stride - 1), level = load(at);
      Floats gx = 2.0f * (load(at + 1) - load(at - 1)) + falling + rising,
             gy = 2.0f * (load(at + stride) - load(at - stride)) + falling - rising;
      const Floats depth = 1.0f - (x * x + y * y) * (1.0f / M::kSquareRadius);
      const Mask counts = (depth > 0) & !isnan(gx + gy + level);
      gx = select(counts, gx, Floats(0)), gy = select(counts, gy, Floats(0));
      const Floats energy = gx * gx + gy * gy, outward = gx * x + gy * y;
      const Floats cosine = gx * gx - gy * gy, sine = 2.0f * gx * gy;
      const Floats turned = sine / at_least(energy, 1e-30f);
      sums[M::kCount] += choose(counts, 1, 0);
      sums[M::kLevel] += select(counts, level, Floats(0));
      sums[M::kEnergy] += energy, sums[M::kOutward] += outward * outward;
      sums[M::kDoubled] += cosine, sums[M::kDoubled + 1] += sine;
      sums[M::kFourfold] += energy - 2.0f * sine * turned;
      sums[M::kFourfold + 1] += 2.0f * cosine * turned;
      sums[M::kPull] += gx * outward, sums[M::kPull + 1] += gy * outward;
      const Floats weight = depth * depth;
      gx *= weight, gy *= weight;
      sums[M::kInnerEnergy] += weight * energy;
      sums[M::kMean] += gx, sums[M::kMean + 1] += gy;
      sums[M::kSaddle] += gx * x - gy * y, sums[M::kSaddle + 1] += gx * y + gy * x;
    }
  }
  M result;
  for (int k = 0; k < M::kSums; k += kLanes)
    store_some(result.sums + k, M::kSums - k, row_sums(sums + k));
  return result;
}

}  // namespace

template <>
const CornerCandidateKernels& kernel_table<CornerCandidateKernels, kIsa>() {
  static constexpr CornerCandidateKernels table{second_eigenvalues, peaks, moments};
  return table;
}

}  // namespace edgefold
