// Training's search for each patch's cell, which needs no coordinates.
#include <algorithm>

#include "base/threads.hpp"
#include "manifold/local_pca.hpp"

namespace edgefold {
namespace {

using Eigen::Index;

constexpr Index kBlock = 96;  // patches a task: they stay in cache beside a strip of the filters

Rows<float> search_filters(const LocalPca& manifold, Index components,
                           const Eigen::RowVectorXf& origin) {
  const Index cells = manifold.cells();
  Rows<float> filters(cells * (1 + components), origin.size());
  filters.topRows(cells) = manifold.centres.rowwise() - origin;
  for (Index i = 0; i < cells * components; ++i) {
    filters.row(cells + i) = manifold.axes_of(i % cells).row(i / cells);
  }
  return filters;
}

// A manifold's filters, laid out for the search. Threads may share one.
class CellFinder {
 public:
  CellFinder(const LocalPca& manifold, Lookup lookup);
  Partition operator()(const RowsView<float>& patches) const;  // best for a few hundred patches

 private:
  Eigen::Index cells_, components_;
  Eigen::RowVectorXf origin_;  // dot products lose less to rounding about the centres' mean
  FilterBank bank_;            // every centre, then every first axis, and so on
  Eigen::ArrayXf at_centres_;  // each filter's response to its own cell's centre
};

CellFinder::CellFinder(const LocalPca& manifold, Lookup lookup)
    : cells_(manifold.cells()),
      components_(lookup == Lookup::least_error ? manifold.components() : 0),
      origin_(manifold.centres.colwise().mean()),
      bank_(search_filters(manifold, components_, origin_)),
      at_centres_(cells_ * (1 + components_)) {
  for (Index cell = 0; cell < cells_; ++cell) {
    const Eigen::RowVectorXf centre = manifold.centres.row(cell) - origin_;
    at_centres_[cell] = centre.squaredNorm();
    for (Index k = 0; k < components_; ++k) {
      at_centres_[(k + 1) * cells_ + cell] = manifold.axes_of(cell).row(k).dot(centre);
    }
  }
}

Partition CellFinder::operator()(const RowsView<float>& patches) const {
  Rows<float> block(patches.rows(), patches.cols());
  for (Index i = 0; i < block.rows(); ++i) block.row(i) = patches.row(i) - origin_;
  const Rows<float> responses = bank_.responses(block);

  Partition parts{Eigen::VectorXi(block.rows()), Eigen::VectorXf(block.rows())};
  Eigen::ArrayXf error(cells_);
  for (Index i = 0; i < block.rows(); ++i) {
    const auto response = responses.row(i).transpose().array();
    error = at_centres_.head(cells_) - 2 * response.head(cells_);
    for (Index first = cells_; first < at_centres_.size(); first += cells_) {
      error -= (response.segment(first, cells_) - at_centres_.segment(first, cells_)).square();
    }
    const float least = error.minCoeff();
    const Index cell = std::find(error.data(), error.data() + cells_, least) - error.data();
    parts.cell[i] = static_cast<int>(cell % cells_);  // NaN is never found
    parts.error[i] = std::max(least + block.row(i).squaredNorm(), 0.0f);
  }
  return parts;
}

}  // namespace

Partition partition(const LocalPca& manifold, const RowsView<float>& patches, int threads,
                    Lookup lookup) {
  const CellFinder find_cells(manifold, lookup);
  Partition parts{Eigen::VectorXi(patches.rows()), Eigen::VectorXf(patches.rows())};
  parallel_for(
      (patches.rows() + kBlock - 1) / kBlock, thread_count(threads), [&](Index block, int) {
        const Index first = block * kBlock, count = std::min(kBlock, patches.rows() - first);
        const Partition some = find_cells(patches.middleRows(first, count));
        parts.cell.segment(first, count) = some.cell;
        parts.error.segment(first, count) = some.error;
      });
  return parts;
}

}  // namespace edgefold
