#include "manifold/manifold.hpp"

#include <cmath>
#include <limits>

#include "base/threads.hpp"

namespace edgefold {
namespace {

using Eigen::Index;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// A block of patches, taken apart.
struct Decomposition {
  Eigen::VectorXi cell;
  Rows<float> coordinates;
  Rows<float> residual;  // patch less reconstruction, in the patch's units
  Eigen::VectorXf norm;
};

Decomposition decompose(const Manifold& manifold, const CellFinder& find_cells,
                        Rows<float> patches) {
  const LocalPca& pca = manifold.pca;
  Decomposition parts;
  parts.norm.setOnes(patches.rows());
  if (manifold.normalize) parts.norm = normalize_patches(patches).norm;
  parts.cell = find_cells(patches).cell;
  parts.coordinates.resize(patches.rows(), pca.components());
  for (Index i = 0; i < patches.rows(); ++i) {
    auto left = patches.row(i);
    left -= pca.centres.row(parts.cell[i]);
    for (Index k = 0; k < pca.components(); ++k) {
      const auto axis = pca.axes.row(parts.cell[i] * pca.components() + k);
      parts.coordinates(i, k) = left.dot(axis);
      left -= parts.coordinates(i, k) * axis;
    }
    left *= parts.norm[i];
    if (!std::isfinite(left.sum())) {
      parts.cell[i] = -1;
      parts.coordinates.row(i).setConstant(kNan);
      left.setConstant(kNan);
    }
  }
  parts.residual = std::move(patches);
  return parts;
}

}  // namespace

Levels normalize_patches(Rows<float>& patches) {
  Levels levels{Eigen::VectorXf(patches.rows()), Eigen::VectorXf(patches.rows())};
  InterruptPoll poll;
  for (Index i = 0; i < patches.rows(); ++i, poll()) {
    auto patch = patches.row(i).array();
    const float first = patch[0];  // taking it out leaves a flat patch exactly zero
    patch -= first;
    const float mean = patch.mean();
    patch -= mean;
    levels.mean[i] = first + mean;
    levels.norm[i] = patch.matrix().stableNorm();
    if (levels.norm[i] > 0) patch /= levels.norm[i];
  }
  return levels;
}

Projection Manifold::project(const RowsView<float>& patches, int threads) const {
  const Index total = patches.rows();
  Projection found{Eigen::VectorXi(total), Rows<float>(total, pca.components()),
                   Eigen::VectorXf(total),
                   Rows<double>::Constant(total, charts.parameters(), kNan)};
  const CellFinder find_cells(pca, lookup);
  for_each_block(total, threads, [&](Index first, Index count) {
    const Decomposition parts = decompose(*this, find_cells, patches.middleRows(first, count));
    found.cell.segment(first, count) = parts.cell;
    found.coordinates.middleRows(first, count) = parts.coordinates;
    for (Index i = 0; i < count; ++i) {
      found.distance[first + i] = parts.cell[i] < 0 ? kNan : parts.residual.row(i).stableNorm();
      if (parts.cell[i] < 0 || parts.norm[i] == 0 || charts.parameters() == 0) continue;
      charts.evaluate(parts.cell[i], parts.coordinates.data() + i * pca.components(),
                      &found.parameters(first + i, 0));
    }
  });
  return found;
}

Rows<float> Manifold::reconstruct(const RowsView<float>& patches, int threads) const {
  Rows<float> rebuilt(patches.rows(), patches.cols());
  const CellFinder find_cells(pca, lookup);
  for_each_block(patches.rows(), threads, [&](Index first, Index count) {
    const auto block = patches.middleRows(first, count);
    rebuilt.middleRows(first, count) = block - decompose(*this, find_cells, block).residual;
  });
  return rebuilt;
}

}  // namespace edgefold
