// Local PCA (Huggins and Zucker, section 2.2): a manifold of patches as a set of cells, each one
// a centre and its first principal components.
#pragma once

#include <cstdint>
#include <functional>

#include "manifold/filter_bank.hpp"

namespace edgefold {

struct LocalPca {
  Rows<float> centres;  // cells x pixels
  Rows<float> axes;     // (cells * components) x pixels; orthonormal in a cell, or zero if unused

  Eigen::Index cells() const { return centres.rows(); }
  Eigen::Index components() const { return axes.rows() / centres.rows(); }
  auto axes_of(Eigen::Index cell) const {
    return axes.middleRows(cell * components(), components());
  }
};

// How a patch finds its cell. The paper trains by least error and projects by nearest centre.
enum class Lookup { nearest_centre, least_error };

struct LocalPcaOptions {
  int cells = 64;
  int components = 3;
  int iterations = 30;  // at most, once the cells have components
  std::uint64_t seed = 0;
  int threads = 0;
  Lookup lookup = Lookup::least_error;  // the rule that the result is to serve
  Eigen::VectorXi first_cells = {};     // for each patch; if empty, k-means gives them
  std::function<void()> on_round = {};  // runs on the calling thread, and may throw to stop
};

struct Partition {
  Eigen::VectorXi cell;
  Eigen::VectorXf error;  // squared distance from each patch to its cell's centre or plane
};

// Lloyd's algorithm, with the distance of the lookup rule as the distortion. The result depends on
// the seed and not on the thread count. Needs at least as many patches as cells.
LocalPca fit_local_pca(const RowsView<float>& patches, const LocalPcaOptions& options);

Partition partition(const LocalPca& manifold, const RowsView<float>& patches, int threads,
                    Lookup lookup = Lookup::least_error);

}  // namespace edgefold
