// A trained manifold: cells to project on, and charts that turn coordinates into parameters.
#pragma once

#include "manifold/projection.hpp"

namespace edgefold {

// One row a patch. A patch that is not finite has cell -1 and NaN elsewhere.
struct Projection {
  Eigen::VectorXi cell;
  Rows<float> coordinates;   // of the normalised patch, if the manifold normalises
  Eigen::VectorXf distance;  // to the reconstruction, in the patch's own units
  Rows<double> parameters;   // NaN for a flat patch, if the manifold normalises
};

struct Manifold {
  Manifold(LocalPca cells, bool normalizes, Lookup rule, Charts labels);

  LocalPca pca;
  bool normalize;  // patches lose their mean and norm before they are projected
  Lookup lookup;
  Charts charts;
  ProjectionTables tables;  // all the above, for the kernels

  Projection project(const RowsView<float>& patches, int threads) const;
  Rows<float> reconstruct(const RowsView<float>& patches, int threads) const;
};

// Gives each patch a mean of 0 and a norm of 1. A flat one becomes 0.
void normalize_patches(Rows<float>& patches);

}  // namespace edgefold
