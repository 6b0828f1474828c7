#include "manifold/find/sieve.hpp"

#include "manifold/principal_axes.hpp"

namespace edgefold {
namespace {

using Eigen::Index;

constexpr Index kMostFilters = 32;
constexpr float kEnough = 0.8f;  // of the energy of every shape on the manifold

// The ends of each cell's axes, normalised. Without normalisation a patch may be all but one axis.
Rows<float> extreme_shapes(const Manifold& manifold) {
  const LocalPca& pca = manifold.pca;
  Rows<float> shapes(pca.cells() * (1 + 2 * pca.components()), pca.centres.cols());
  for (Index cell = 0, row = 0; cell < pca.cells(); ++cell) {
    shapes.row(row++) = pca.centres.row(cell);
    for (Index k = 0; k < pca.components(); ++k) {
      const double scale = manifold.charts.scales(cell, k);
      const bool bounded = manifold.normalize && scale > 0;
      const auto reach = static_cast<float>(bounded ? 1 / std::max(scale, 0.5) : 1);
      for (const float sign : {-1.0f, 1.0f})
        shapes.row(row++) =
            bounded * pca.centres.row(cell) + sign * reach * pca.axes_of(cell).row(k);
    }
  }
  normalize_patches(shapes);
  return shapes;
}

}  // namespace

Sieve::Sieve(const Manifold& manifold) {
  const Rows<float> shapes = extreme_shapes(manifold), axes = principal_axes(shapes, kMostFilters);
  Eigen::VectorXf unseen = shapes.rowwise().squaredNorm();
  for (; groups_ * kSieveGroup < kMostFilters && unseen.maxCoeff() > 1 - kEnough; ++groups_) {
    const Eigen::MatrixXf group = axes.middleRows(groups_ * kSieveGroup, kSieveGroup);
    filters_.insert(filters_.end(), group.data(), group.data() + group.size());
    unseen -= shapes.lazyProduct(group.transpose()).rowwise().squaredNorm();
  }
  // Noise moves a little energy in and out of their sight.
  margin_ = 1.1f / std::max(1 - unseen.maxCoeff(), 1e-3f);
}

void Sieve::sum_windows(const float* image, std::ptrdiff_t count, const Footprint& window,
                        WindowSums sums) const {
  kernels<SieveKernels>().sum_windows(image, count, window, filters_.data(), groups_, sums);
}

}  // namespace edgefold
