// Separable windows over rows: what pools tensors, and what reduces every pyramid.
#pragma once

#include "image/pooling_kernels.hpp"
#include "image/rows.hpp"
#include "image/windows.hpp"

namespace edgefold::image {

// The window's mean of the first `channels` channels, or of all. It holds the window's taps of
// rows.
Rows pooled(Rows source, const Window& window, int depth, int channels = 0);

// The same of a stored plane, in less time under the usual window.
Rows pooled(const Plane& source, const Window& window, int depth);

// Applies a window: down the columns into a scratch row, then along that.
class Pooler {
 public:
  Pooler(Rows source, const Window& window, int scratch_channels);

  void pool(Index y, int channels, float* to);

  const Grid& grid() const { return out_; }
  // The source's rows under row y, until the next call.
  const float* const* rows_under(Index y);

 protected:
  Index first_row(Index y) const { return y * window_.step + window_.first; }
  float* scratch(int channel) const { return scratch_.data() + channel * stride_ + margin_; }
  void pool_along(const float* row, float* to) const;

  const Rows source_;
  const Window window_;
  const Grid in_, out_;
  const Index margin_, stride_;  // of the scratch rows

 private:
  const PoolingKernels& kernels_ = kernels<PoolingKernels>();
  Buffer<float> scratch_;  // its margins stay `outside`: kernels run over only onto the source's
  std::vector<const float*> rows_;
};

}  // namespace edgefold::image
