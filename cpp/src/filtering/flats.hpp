// A local PCA in the form that denoising needs.
#pragma once

#include "base/buffer.hpp"
#include "filtering/shrink_kernels.hpp"
#include "image/statistics.hpp"
#include "manifold/local_pca.hpp"

namespace edgefold {

// A cell of normalised patches stands for every contrast, so its centre becomes one more
// direction. Any other cell is moved into the working units of `statistics`.
class FlatTable {
 public:
  FlatTable(const LocalPca& pca, bool normalised, const Statistics& statistics);
  const Flats& flats() const { return flats_; }

 private:
  Buffer<float> centres_, half_norms_, origins_, basis_, transposed_;
  Flats flats_;
};

}  // namespace edgefold
