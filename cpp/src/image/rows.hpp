// Planes that are read a row at a time, and are either stored or computed on demand.
//
// A stage's `depth` is how many consecutive rows the next stage holds.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/buffer.hpp"
#include "image/tile.hpp"
#include "simd/dispatch.hpp"

namespace edgefold::image {

// A rectangle of samples, in the coordinates of the whole image at the same spacing.
struct Grid {
  Index top, left, height, width;

  // The cells of side `step` that this grid touches.
  Grid coarser(Index step) const {
    return {top / step, left / step, divide_up(top + height, step) - top / step,
            divide_up(left + width, step) - left / step};
  }

  // Floats from one channel of a row to the next: a margin, the row, and room for kernels to run
  // over. The count of cache lines is odd, so that channels do not compete for cache sets.
  Index stride() const { return ((divide_up(width, kMaxLanes) + 3) | 1) * kMaxLanes; }
};

inline Grid grid_of(const Tile& tile) {
  return {tile.top, tile.left, tile.pixels.height, tile.pixels.width};
}

// The shape of a plane. Everything outside its grid has the value `outside`.
struct Layout {
  Grid grid;
  int channels;
  float outside = 0;

  Index row_size() const { return channels * grid.stride(); }
  Index size() const { return grid.height * row_size(); }
  float* row(float* memory, Index slot) const { return memory + slot * row_size() + kMaxLanes; }
  void fill_margins(float* row) const;
};

// One thread's access to a plane. A stage of a pipeline is a function from Rows to Rows.
class RowSource {
 public:
  using Compute = std::function<void(Index y, float* row)>;

  // Reads a stored plane.
  RowSource(const Layout& layout, float* memory);
  // Computes rows as they are asked for. Any `depth` consecutive ones can be held at once.
  // With `in_pairs`, each call of `compute` writes row y and, after it, the next.
  RowSource(const Layout& layout, int depth, Compute compute, bool in_pairs = false);

  // The row's first sample, with a margin of kMaxLanes on each side. Any y will do.
  const float* row(Index y);

  // Computes a row straight into the caller's memory.
  void write(Index y, float* to) const;
  void write_bare(Index y, float* to) const { compute_(y, to); }  // without margins

  const Layout& layout() const { return layout_; }
  const Grid& grid() const { return layout_.grid; }

 private:
  Layout layout_;
  Compute compute_;
  Buffer<float> ring_, blank_;
  float* memory_;
  int pairing_ = 0;  // 1 in pairs
  std::vector<Index> held_;
};

using Rows = std::shared_ptr<RowSource>;

inline Rows computed(const Layout& layout, int depth, RowSource::Compute compute) {
  return std::make_shared<RowSource>(layout, depth, std::move(compute));
}

struct Plane {
  Layout layout;
  float* memory = nullptr;

  Rows rows() const { return std::make_shared<RowSource>(layout, memory); }
  float* row(Index y) const { return layout.row(memory, y - layout.grid.top); }
};

// Memory for the stored planes of one call. Fresh pages would cost as much as the arithmetic, so
// the calling thread keeps it for its next call, unless it is unusually large.
class Workspace {
 public:
  explicit Workspace(const std::vector<Plane*>& planes);
  Workspace(const Workspace&) = delete;
  ~Workspace();

 private:
  Buffer<float> memory_;
};

// Calls work(first_row, end_row) on a band of the grid for each thread. Every row is a function of
// the input alone, so the bands leave no trace in the result.
void for_bands(const Grid& grid, int threads, const std::function<void(Index, Index)>& work);

}  // namespace edgefold::image
