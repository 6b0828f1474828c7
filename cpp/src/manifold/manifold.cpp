#include "manifold/manifold.hpp"

#include <limits>
#include <optional>

#include "base/threads.hpp"

namespace edgefold {
namespace {

using Eigen::Index;

// Calls visit(batch, first, count) for each batch of the patches, once it is projected.
template <class Visit>
void for_each_batch(const ProjectionTables& tables, const RowsView<float>& patches, int threads,
                    Visit visit) {
  std::vector<std::optional<Projector>> batches(thread_count(threads));
  constexpr Index kTask = 4 * kBatchPatches;
  parallel_for(divide_up(patches.rows(), kTask), batches.size(), [&](Index task, int thread) {
    Projector& batch = batches[thread] ? *batches[thread] : batches[thread].emplace(tables);
    const Index end = std::min((task + 1) * kTask, patches.rows());
    for (Index first = task * kTask; first < end; first += kBatchPatches) {
      const int count = std::min<Index>(kBatchPatches, end - first);
      for (int i = 0; i < count; ++i)
        std::copy_n(patches.row(first + i).data(), patches.cols(), batch.patches + i * batch.pitch);
      batch.project(count);
      visit(batch, first, count);
    }
  });
}

}  // namespace

void normalize_patches(Rows<float>& patches) {
  InterruptPoll poll;
  for (Index i = 0; i < patches.rows(); ++i, poll()) {
    auto patch = patches.row(i).array();
    const float first = patch[0];  // taking it out leaves a flat patch exactly zero
    patch -= first;
    patch -= patch.mean();
    if (const float norm = patch.matrix().stableNorm(); norm > 0) patch /= norm;
  }
}

Manifold::Manifold(LocalPca cells, bool normalizes, Lookup rule, Charts labels)
    : pca(std::move(cells)),
      normalize(normalizes),
      lookup(rule),
      charts(std::move(labels)),
      tables(pca, normalize, lookup, charts) {}

Projection Manifold::project(const RowsView<float>& patches, int threads) const {
  const Index total = patches.rows();
  Projection found{Eigen::VectorXi(total), Rows<float>(total, pca.components()),
                   Eigen::VectorXf(total), Rows<double>(total, charts.parameters())};
  for_each_batch(tables, patches, threads, [&](Projector& batch, Index first, int count) {
    batch.read_charts(count);
    for (int i = 0; i < count; ++i) {
      found.cell[first + i] = batch.cell[i];
      found.distance[first + i] = batch.distance[i];
      for (Index k = 0; k < found.coordinates.cols(); ++k)
        found.coordinates(first + i, k) = batch.coordinate(i, k);
      for (Index p = 0; p < found.parameters.cols(); ++p)
        found.parameters(first + i, p) = batch.parameter(i, p);
    }
  });
  return found;
}

Rows<float> Manifold::reconstruct(const RowsView<float>& patches, int threads) const {
  Rows<float> rebuilt(patches.rows(), patches.cols());
  for_each_batch(tables, patches, threads, [&](Projector& batch, Index first, int count) {
    for (int i = 0; i < count; ++i) {
      const Eigen::Map<Eigen::RowVectorXf> residual(batch.residuals + i * batch.pitch,
                                                    patches.cols());
      const float norm =
          batch.cell[i] < 0 ? std::numeric_limits<float>::quiet_NaN() : batch.norm[i];
      rebuilt.row(first + i) = patches.row(first + i) - norm * residual;
    }
  });
  return rebuilt;
}

}  // namespace edgefold
