#include "image/pooling.hpp"

namespace edgefold::image {

Rows pooled(Rows source, const Window& window, int depth, int channels) {
  if (channels == 0) channels = source->layout().channels;
  const auto pooler = std::make_shared<Pooler>(source, window, 1);
  return computed({pooler->grid(), channels, source->layout().outside}, depth,
                  [=](Index y, float* to) { pooler->pool(y, channels, to); });
}

Rows pooled(const Plane& source, const Window& window, int depth) {
  constexpr int kTaps = 7;
  const Rows stored = source.rows();
  if (window.step != 1 || window.taps() != kTaps) return pooled(stored, window, depth);
  const auto compute = [=, layout = source.layout](Index y, float* to) {
    const float* rows[kTaps + 1];
    for (int k = 0; k <= kTaps; ++k) rows[k] = stored->row(y + window.first + k);
    kernels<PoolingKernels>().pool_pair(rows, window.weights.data(), layout.channels,
                                        layout.grid.width, layout.grid.stride(), to,
                                        to + layout.row_size());
  };
  return std::make_shared<RowSource>(source.layout, depth, compute, true);
}

Pooler::Pooler(Rows source, const Window& window, int scratch_channels)
    : source_(std::move(source)),
      window_(window),
      in_(source_->grid()),
      out_(in_.coarser(window.step)),
      margin_(round_up(window.taps() + window.step, kMaxLanes)),
      stride_(in_.stride() + 2 * margin_),
      rows_(window.taps()) {
  std::fill_n(scratch_.reserve(scratch_channels * stride_), scratch_channels * stride_,
              source_->layout().outside);
}

void Pooler::pool(Index y, int channels, float* to) {
  const float* const* rows = rows_under(y);
  if (pools_at_once(window_.taps(), window_.step) && in_.left % window_.step == 0) {
    return kernels_.pool(rows, in_.stride(), window_.weights.data(), window_.taps(), channels,
                         out_.width, out_.stride(), to);
  }
  for (int channel = 0; channel < channels; ++channel) {
    kernels_.sum_down(rows, channel * in_.stride(), window_.weights.data(), window_.taps(),
                      in_.width, scratch(0));
    pool_along(scratch(0), to + channel * out_.stride());
  }
}

const float* const* Pooler::rows_under(Index y) {
  for (int k = 0; k < window_.taps(); ++k) rows_[k] = source_->row(first_row(y) + k);
  return rows_.data();
}

void Pooler::pool_along(const float* row, float* to) const {
  kernels_.sum_along(row + out_.left * window_.step + window_.first - in_.left,
                     window_.weights.data(), window_.taps(), window_.step, out_.width, to);
}

}  // namespace edgefold::image
