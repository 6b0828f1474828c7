// The SVD of N x 3 gradients in closed form, from their Gram matrix.
#pragma once

#include "orientation/kalman.simd.hpp"
#include "orientation/volume/kernels.hpp"

namespace edgefold {
namespace {

using Dyad = Direction<kDyadComponents>;
constexpr float kRootTwo = 1.41421356f;

struct Triple {
  Floats x, y, z;

  EDGEFOLD_INLINE Floats dot(const Triple& other) const {
    return x * other.x + y * other.y + z * other.z;
  }
  EDGEFOLD_INLINE Triple unit() const {
    const Floats scale = inverse_root(dot(*this));
    return {scale * x, scale * y, scale * z};
  }
};

struct Symmetric {
  Floats xx, yy, zz, xy, xz, yz;

  static EDGEFOLD_INLINE Symmetric of_tensor(const float* from, Size stride) {
    const auto at = [&](int k) { return load(from + k * stride); };
    return {at(0), at(1), at(2), at(3), at(4), at(5)};
  }
  static EDGEFOLD_INLINE Symmetric of_dyad(const float* from, Size stride) {
    const Symmetric m = of_tensor(from, stride);
    constexpr float kBack = 1 / kRootTwo;
    return {m.xx, m.yy, m.zz, kBack * m.xy, kBack * m.xz, kBack * m.yz};
  }
  EDGEFOLD_INLINE Dyad dyad() const {
    return {{xx, yy, zz, kRootTwo * xy, kRootTwo * xz, kRootTwo * yz}};
  }

  EDGEFOLD_INLINE Floats trace() const { return xx + yy + zz; }
  EDGEFOLD_INLINE Symmetric times(Floats by) const {
    return {by * xx, by * yy, by * zz, by * xy, by * xz, by * yz};
  }
  EDGEFOLD_INLINE Symmetric less(Floats diagonal) const {
    return {xx - diagonal, yy - diagonal, zz - diagonal, xy, xz, yz};
  }
  EDGEFOLD_INLINE Symmetric adjugate() const {
    return {yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy,
            xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz};
  }
  EDGEFOLD_INLINE Triple times(const Triple& v) const {
    return {xx * v.x + xy * v.y + xz * v.z, xy * v.x + yy * v.y + yz * v.z,
            xz * v.x + yz * v.y + zz * v.z};
  }
  EDGEFOLD_INLINE Symmetric squared() const {
    const Triple a = times({xx, xy, xz}), b = times({xy, yy, yz}), c = times({xz, yz, zz});
    return {a.x, b.y, c.z, a.y, a.z, b.z};
  }

  // Of a matrix that is nearly v v^T: its longest column, and one step of the power method.
  EDGEFOLD_INLINE Triple main_axis() const {
    const Mask over_y = xx >= yy, over_z = max(xx, yy) >= zz;
    const auto pick = [&](Floats x, Floats y, Floats z) {
      return select(over_z, select(over_y, x, y), z);
    };
    return times({pick(xx, xy, xz), pick(xy, yy, yz), pick(xz, yz, zz)}).unit();
  }
};

// The least eigenvalue, and the gap to the next, of a matrix whose trace is at most 1. They are
// mean - 2 p cos(t) and p (3 cos(t) - sqrt(3) sin(t)), where the determinant gives cos(3 t).
struct LowEigenvalues {
  Floats least, gap;

  EDGEFOLD_INLINE explicit LowEigenvalues(const Symmetric& matrix) {
    const Floats mean = matrix.trace() * (1.0f / 3);
    const Symmetric m = matrix.less(mean), minors = m.adjugate();
    const Floats p = root(m.dyad().square() * (1.0f / 6));
    const Floats determinant = m.xx * minors.xx + m.xy * minors.xy + m.xz * minors.xz;
    // cos(t) is a smooth function of s = root(1 + cos(3 t)). This fit is good to 3e-6.
    const Floats s =
        root(clamp(1.0f - determinant * inverse(2.0f * p * p * p + kTiny), 0.0f, 2.0f));
    const Floats cos =
        0.5000026f +
        s * (0.408165f +
             s * (-0.05491094f + s * (0.01682048f + s * (-0.00478571f + s * 0.0007347f))));
    least = mean - 2.0f * p * cos;
    gap = at_least(p * (3.0f * cos - root(at_least(3.0f - 3.0f * cos * cos, 0.0f))), 0.0f);
  }
};

// For the Kalman filter. A fibre runs along the least eigenvector, and is least sure of that
// towards the next one, so those two eigenvalues give the coherence, as both do in an image.
struct Solid {
  static constexpr int kComponents = kDyadComponents, kChannels = TensorRow3::channels;
  static constexpr int kHalving = 8;
  static constexpr float kDoubtfulShare = tuning::kVolumeDoubtfulShare;

  static EDGEFOLD_INLINE Reading<kComponents> read(const float* tensor, Size stride, Floats aliased,
                                                   float known_noise) {
    // Where two eigenvalues meet, as on a sheet, floats know them to 3e-4 of the trace.
    constexpr float kResolution = 1e-3f;
    const Symmetric sums = Symmetric::of_tensor(tensor, stride);
    const Floats energy = sums.trace(), scale = inverse(energy + kTiny);
    const Symmetric matrix = sums.times(scale);
    const LowEigenvalues low(matrix);
    const Floats support = load(tensor + TensorRow3::support * stride);
    const Floats expected = at_most(known_noise * support * scale, 1e9f);
    const Floats noise = known_noise > 0 ? clamp(low.least, tuning::kLeastNoise * expected,
                                                 tuning::kMostNoise * expected)
                                         : at_least(low.least, 0.0f);
    const Floats coherence =
        low.gap * inverse(low.gap + 2.0f * (noise + kResolution) + at_most(aliased * scale, 1e9f));
    // The adjugate of a matrix with one eigenvalue just above 0 is that eigenvector's v v^T.
    return {matrix.less(low.least - kResolution).adjugate().dyad().unit(), coherence * coherence,
            energy, support};
  }
};

}  // namespace
}  // namespace edgefold
