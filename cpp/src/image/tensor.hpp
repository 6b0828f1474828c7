// The structure tensor: gradients, and their Gram matrix under a window.
#pragma once

#include "image/pooling.hpp"
#include "image/tensor_kernels.hpp"

namespace edgefold::image {

// GradientRows. Holds 2 * radius_of(filter) + 1 rows of the image.
Rows gradients(Rows image, GradientFilter filter, int depth);

// TensorRows: the Gram matrix of the gradients under each position of the window. Missing gradients
// count as 0, so that a rim is no edge.
Rows tensors(Rows gradients, const Window& window, int depth);

// Tells when all the rows under a window trust the same columns, as they do away from missing
// pixels. The window's support is then the same from row to row, and need not be pooled again.
class SteadySupport {
 public:
  // `trust(k)` is row first + k of `taps`. Returns the pooled support if it is known, or null.
  template <class Trust>
  const float* find(Index first, int taps, Index width, Trust trust) {
    if (first < since_ || first > next_) since_ = next_ = first;
    for (; next_ < first + taps; ++next_) {
      const float* row = trust(next_ - first);
      if (!trust_.empty() && !std::memcmp(row, trust_.data(), width * sizeof(float))) continue;
      trust_.assign(row, row + width);
      support_.clear();
      since_ = next_;
    }
    steady_ = since_ <= first;
    return steady_ && !support_.empty() ? support_.data() : nullptr;
  }

  void remember(const float* support, Index width) {
    if (!steady_) return;
    support_.assign(support, support + width);
    support_.resize(width + kMaxLanes);  // kernels read whole vectors
  }

 private:
  std::vector<float> trust_, support_;
  Index since_ = 0, next_ = 0;  // the rows between these equal trust_
  bool steady_ = false;
};

// What `tensors` is made of, for a kernel that keeps the tensor in registers.
class TensorPooler : Pooler {
 public:
  TensorPooler(Rows gradients, const Window& window)
      : Pooler(std::move(gradients), window, TensorRow::support) {}

  using Pooler::grid;
  using Pooler::rows_under;

  void pool_products(Index y, float* to);

  // The support of row y, from the `rows` under it. It is in `spare` unless it was known.
  const float* support(Index y, const float* const* rows, float* spare);

 private:
  SteadySupport steady_;
};

}  // namespace edgefold::image
