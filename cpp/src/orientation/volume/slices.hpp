// Volumes that are computed a slice at a time, as image/rows.hpp computes planes a row at a time.
// A slice is kept only until all of its readers have passed it, so memory does not grow with depth.
// Its rows have no margins.
#pragma once

#include <map>

#include "image/pooling.hpp"

namespace edgefold::orientation::volume {

using image::Layout;
using image::Plane;
using image::Rows;

// A run of slices, numbered as in the whole volume at the same spacing.
struct Extent {
  Index front, depth;

  Extent halved() const { return {front / 2, divide_up(front + depth, 2) - front / 2}; }
};

class SliceSource {
 public:
  // Gives each thread its own way to a slice's rows.
  using MakeRows = std::function<Rows()>;
  // Called on the caller's thread, to take hold of what slice z is made from.
  using Prepare = std::function<MakeRows(Index z)>;

  SliceSource(const Layout& slice_layout, Extent slices, int thread_count, Prepare prepare)
      : layout(slice_layout), extent(slices), threads(thread_count), prepare_(std::move(prepare)) {}

  const Layout layout;
  const Extent extent;
  const int threads;

 private:
  friend class SliceReader;
  Plane slice(Index z);

  Prepare prepare_;
  std::vector<Index> marks_;  // for each reader, the first slice that it may still want
  std::map<Index, Buffer<float>> held_;
  Buffer<float> blank_;
};

using Slices = std::shared_ptr<SliceSource>;

inline Slices sliced(const Layout& layout, Extent extent, int threads,
                     SliceSource::Prepare prepare) {
  return std::make_shared<SliceSource>(layout, extent, threads, std::move(prepare));
}

// Goes through a volume from front to back. Copies share their place.
class SliceReader {
 public:
  explicit SliceReader(Slices source);

  // Valid until the next call. Slices outside the extent have the layout's `outside`.
  std::vector<Plane> hold(Index first, int count) const;

  // The slices under position z of the window.
  std::vector<Plane> under(const image::Window& window, Index z) const {
    return hold(z * window.step + window.first, window.taps());
  }

 private:
  Slices source_;
  std::size_t mark_;
};

// The weighted sum of the slices' first `channels` channels, or of all.
Rows blended(std::vector<Plane> slices, std::vector<float> weights, int depth, int channels = 0);

// The window's mean along all three axes, from the slices under it.
Rows pooled(std::vector<Plane> slices, const image::Window& window, int channels = 0);

// The window's mean of a whole volume. With a step of 2, that has half the size.
Slices smoothed(const Slices& source, const image::Window& window);

}  // namespace edgefold::orientation::volume
