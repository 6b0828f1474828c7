#include "image/rows.hpp"

#include <utility>

#include "base/threads.hpp"

namespace edgefold::image {
namespace {

constexpr std::size_t kMostKeptBytes = 64 << 20;
// A smaller band spends more on its halo and its thread than it saves.
constexpr Index kLeastBandRows = 16, kLeastBandSamples = 8192;

thread_local Buffer<float> kept_memory;

}  // namespace

void Layout::fill_margins(float* row) const {
  const Index stride = grid.stride();
  for (int channel = 0; channel < channels; ++channel, row += stride) {
    std::fill_n(row - kMaxLanes, kMaxLanes, +outside);
    std::fill_n(row + grid.width, kMaxLanes, +outside);
  }
}

RowSource::RowSource(const Layout& layout, float* memory) : layout_(layout), memory_(memory) {}

RowSource::RowSource(const Layout& layout, int depth, Compute compute, bool in_pairs)
    : layout_(layout),
      compute_(std::move(compute)),
      pairing_(in_pairs),
      held_(in_pairs ? depth / 2 + 1 : depth, -1) {
  memory_ = ring_.reserve((held_.size() << pairing_) * layout.row_size());
}

const float* RowSource::row(Index y) {
  const Index index = y - grid().top;
  if (index < 0 || index >= grid().height) {
    if (!blank_.data()) {
      std::fill_n(blank_.reserve(layout_.row_size()), layout_.row_size(), layout_.outside);
    }
    return layout_.row(blank_.data(), 0);
  }
  if (!compute_) return layout_.row(memory_, index);
  const Index slot = static_cast<unsigned>(index >> pairing_) % static_cast<unsigned>(held_.size());
  const Index second = index & pairing_, first = index - second;
  if (held_[slot] != first) write(y - second, layout_.row(memory_, slot << pairing_));
  held_[slot] = first;
  return layout_.row(memory_, (slot << pairing_) + second);
}

void RowSource::write(Index y, float* to) const {
  if (y % 64 <= pairing_) stop_if_interrupted();  // a band can be half of the image
  compute_(y, to);
  layout_.fill_margins(to);
  if (pairing_) layout_.fill_margins(to + layout_.row_size());
}

// It takes the memory over, since a signal handler may start another call on this thread.
Workspace::Workspace(const std::vector<Plane*>& planes) : memory_(std::exchange(kept_memory, {})) {
  Index total = 0;
  for (const Plane* plane : planes) total += plane->layout.size();

  float* next = memory_.reserve(total);

  for (Plane* plane : planes) {
    plane->memory = next;
    next += plane->layout.size();
  }
}

Workspace::~Workspace() {
  if (memory_.bytes() <= kMostKeptBytes) kept_memory = std::move(memory_);
}

void for_bands(const Grid& grid, int threads, const std::function<void(Index, Index)>& work) {
  const Index worthwhile =
      std::min(grid.height / kLeastBandRows, grid.height * grid.width / kLeastBandSamples);
  const Index bands = std::clamp<Index>(worthwhile, 1, threads);
  parallel_for(bands, threads, [&](Index band, int) {
    work(grid.top + band * grid.height / bands, grid.top + (band + 1) * grid.height / bands);
  });
}

}  // namespace edgefold::image
