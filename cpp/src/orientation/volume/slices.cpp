#include "orientation/volume/slices.hpp"

#include "base/threads.hpp"

namespace edgefold::orientation::volume {

Plane SliceSource::slice(Index z) {
  if (z < extent.front || z >= extent.front + extent.depth) {
    if (!blank_.data()) std::fill_n(blank_.reserve(layout.size()), layout.size(), layout.outside);
    return {layout, blank_.data()};
  }
  if (const auto found = held_.find(z); found != held_.end()) return {layout, found->second.data()};

  stop_if_interrupted();
  const MakeRows make_rows = prepare_(z);
  Buffer<float> memory;
  if (!held_.empty() && held_.begin()->first < *std::min_element(marks_.begin(), marks_.end()))
    memory = std::move(held_.extract(held_.begin()).mapped());
  const Plane plane{layout, memory.reserve(layout.size())};
  image::for_bands(layout.grid, threads, [&](Index first, Index end) {
    const Rows rows = make_rows();
    for (Index y = first; y < end; ++y) rows->write_bare(y, plane.row(y));
  });
  held_.emplace(z, std::move(memory));
  return plane;
}

SliceReader::SliceReader(Slices source)
    : source_(std::move(source)), mark_(source_->marks_.size()) {
  source_->marks_.push_back(std::numeric_limits<Index>::min());
}

std::vector<Plane> SliceReader::hold(Index first, int count) const {
  source_->marks_[mark_] = first;
  std::vector<Plane> slices;
  for (int k = 0; k < count; ++k) slices.push_back(source_->slice(first + k));
  return slices;
}

Rows blended(std::vector<Plane> slices, std::vector<float> weights, int depth, int channels) {
  Layout layout = slices[0].layout;
  if (channels) layout.channels = channels;
  std::vector<const float*> rows(slices.size());
  const auto blend = kernels<PoolingKernels>().blend;
  return image::computed(layout, depth, [=](Index y, float* to) mutable {
    for (std::size_t k = 0; k < rows.size(); ++k) rows[k] = slices[k].row(y);
    blend(rows.data(), weights.data(), static_cast<int>(rows.size()), layout.channels,
          layout.grid.width, layout.grid.stride(), to);
  });
}

Rows pooled(std::vector<Plane> slices, const image::Window& window, int channels) {
  if (window.taps() == 1) return slices[0].rows();
  return image::pooled(blended(std::move(slices), window.weights, window.taps(), channels), window,
                       1);
}

Slices smoothed(const Slices& source, const image::Window& window) {
  if (window.taps() == 1) return source;
  Layout layout = source->layout;
  layout.grid = layout.grid.coarser(window.step);
  const SliceReader finer(source);
  return sliced(layout, window.step == 2 ? source->extent.halved() : source->extent,
                source->threads, [=](Index z) {
                  return [=, slices = finer.under(window, z)] { return pooled(slices, window); };
                });
}

}  // namespace edgefold::orientation::volume
