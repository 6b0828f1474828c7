#include "orientation/stages.hpp"

#include "image/row_reader.hpp"

namespace edgefold::orientation {
namespace {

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

// Applies a window: down the columns into a scratch row, then along that.
class Pooler {
 public:
  Pooler(Rows source, const Window& window, int scratch_channels)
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

  void pool(Index y, int channels, float* to) {
    fetch_rows(y);
    for (int channel = 0; channel < channels; ++channel) {
      kernels_.sum_down(rows_.data(), channel * in_.stride(), weights(), window_.taps(), in_.width,
                        scratch(0));
      pool_along(scratch(0), to + channel * out_.stride());
    }
  }

  void pool_products(Index y, float* to) {
    fetch_rows(y);
    kernels_.gram(rows_.data(), in_.stride(), weights(), window_.taps(), in_.width, stride_,
                  scratch(0));
    for (int channel = 0; channel < TensorRow::support; ++channel) {
      pool_along(scratch(channel), to + channel * out_.stride());
    }
    float* support = to + TensorRow::support * out_.stride();
    if (const float* found = pool_support(y, support); found != support) {
      std::copy_n(found, out_.width, support);
    }
  }

  // `spare` has room for a row.
  void describe_blocks(Index y, float* spare, const float* pixels, float unit, FieldRow to) {
    fetch_rows(y);
    kernels_.describe_blocks(rows_.data(), in_.stride(), pool_support(y, spare), pixels, unit,
                             out_.width, to);
  }

  const Grid& grid() const { return out_; }

 private:
  const float* weights() const { return window_.weights.data(); }
  float* scratch(int channel) const { return scratch_.data() + channel * stride_ + margin_; }

  Index first_row(Index y) const { return y * window_.step + window_.first; }
  void fetch_rows(Index y) {
    for (int k = 0; k < window_.taps(); ++k) rows_[k] = source_->row(first_row(y) + k);
  }

  // Returns the support of the fetched rows, which is in `spare` unless it was known.
  const float* pool_support(Index y, float* spare) {
    const float* known = steady_.find(first_row(y), window_.taps(), in_.width, [&](Index k) {
      return rows_[k] + GradientRow::trust * in_.stride();
    });
    if (known) return known;
    kernels_.pool_trust(rows_.data(), in_.stride(), weights(), window_.taps(), in_.width,
                        scratch(0));
    pool_along(scratch(0), spare);
    steady_.remember(spare, out_.width);
    return spare;
  }

  void pool_along(const float* row, float* to) const {
    const int step = window_.step, taps = window_.taps();
    const float* from = row + out_.left * step + window_.first - in_.left;
    if (step == 1) return kernels_.sum_along(from, weights(), taps, out_.width, to);
    if (step == 2) return kernels_.halve_along(from, weights(), taps, out_.width, to);
    for (Index x = 0; x < out_.width; ++x, from += step) {
      float sum = 0;
      for (int k = 0; k < taps; ++k) sum += weights()[k] * from[k];
      to[x] = sum;
    }
  }

  const OrientationKernels& kernels_ = kernels<OrientationKernels>();
  Rows source_;
  Window window_;
  Grid in_, out_;
  Index margin_, stride_;
  Buffer<float> scratch_;  // its margins stay `outside`: kernels run over only onto the source's
  std::vector<const float*> rows_;
  SteadySupport steady_;
};

}  // namespace

Rows pixels(const Tile& tile, const Statistics& statistics, int depth) {
  return computed({grid_of(tile), 1, std::numeric_limits<float>::quiet_NaN()}, depth,
                  [reader = RowReader(tile, statistics), top = tile.top](
                      Index y, float* to) mutable { reader.read(y - top, to); });
}

Rows gradients(Rows image, GradientFilter filter, int depth) {
  const Grid grid = image->grid();
  const auto scratch = std::make_shared<Buffer<float>>();
  if (filter == GradientFilter::farid) scratch->reserve(2 * grid.stride());
  return computed({grid, GradientRow::channels}, depth, [=](Index y, float* to) {
    const int radius = radius_of(filter);
    const float* rows[2 * radius_of(GradientFilter::farid) + 1];
    for (int k = -radius; k <= radius; ++k) rows[k + radius] = image->row(y + k);
    const auto& table = kernels<OrientationKernels>();
    if (filter == GradientFilter::scharr) return table.scharr(rows, grid.width, grid.stride(), to);
    table.farid(rows, grid.width, grid.stride(), scratch->data() + kMaxLanes, to);
  });
}

Rows tensors(Rows gradients, const Window& window, int depth) {
  const auto pooler = std::make_shared<Pooler>(std::move(gradients), window, TensorRow::support);
  return computed({pooler->grid(), TensorRow::channels}, depth,
                  [=](Index y, float* to) { pooler->pool_products(y, to); });
}

Describer usual_blocks(Rows gradients) {
  const auto pooler =
      std::make_shared<Pooler>(std::move(gradients), block_window(kUsualBlock, 1), 1);
  const auto spare = std::make_shared<Buffer<float>>();
  spare->reserve(pooler->grid().stride());
  return [=](Index y, const float* pixels, float unit, FieldRow to) {
    pooler->describe_blocks(y, spare->data(), pixels, unit, to);
  };
}

Describer described(Rows tensors, Rows doubled) {
  return [=](Index y, const float* pixels, float unit, FieldRow to) {
    const Grid& grid = tensors->grid();
    const float* angles = doubled->row(y);
    kernels<OrientationKernels>().describe(tensors->row(y), angles, pixels, unit, grid.width,
                                           grid.stride(), to);
  };
}

Rows pooled(Rows source, const Window& window, int depth, int channels) {
  if (channels == 0) channels = source->layout().channels;
  const auto pooler = std::make_shared<Pooler>(source, window, 1);
  return computed({pooler->grid(), channels, source->layout().outside}, depth,
                  [=](Index y, float* to) { pooler->pool(y, channels, to); });
}

void enlarge_row(RowSource& parent, const Grid& child, Index y, float* to) {
  const float* near = parent.row(y / 2);
  const float* far = parent.row(y / 2 + (y % 2 ? 1 : -1));
  const Index stride = parent.grid().stride();
  for (int channel = 0; channel < parent.layout().channels; ++channel) {
    kernels<OrientationKernels>().enlarge(near + channel * stride, far + channel * stride,
                                          parent.grid().width,
                                          to + channel * child.stride() - child.left % 2);
  }
}

}  // namespace edgefold::orientation
