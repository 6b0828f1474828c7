// All the points of one octave, block by block.
#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "base/buffer.hpp"
#include "edges/candidates/blocks.hpp"
#include "edges/fit/fits.hpp"

namespace edgefold {

// The memory behind PointRows.
class PointTable {
 public:
  // The rows from `size` on, with room for `more`.
  PointRows extend(int size, int more, bool colour) {
    return {points_.grow(size + more, size) + size, keys_.grow(size + more, size) + size,
            colour ? lumas_.grow(size + more, size) + size : nullptr};
  }
  PointRows rows() const { return {points_.data(), keys_.data(), lumas_.data()}; }
  std::size_t bytes() const { return points_.bytes() + keys_.bytes() + lumas_.bytes(); }

 private:
  Buffer<Point> points_;
  Buffer<std::int32_t> keys_;
  Buffer<float> lumas_;
};

// A point's index depends on the order in which threads finish, so no result may.
class PointStore {
 public:
  struct Span {
    int first, count;  // each starts on a whole vector
  };

  void reset(const Area& area, bool colour);

  // `find` writes a block's points to a table from a row on, and returns how many. Blocks may come
  // in any order, from any thread. Each thread lends a table, unless it is alone.
  using Find = std::function<int(PointTable& table, int first)>;
  void add(int block, const Find& find, PointTable* lent);

  const BlockGrid& grid() const { return grid_; }
  Span span(int block) const { return spans_[block]; }
  const Span* spans() const { return spans_.data(); }
  int size() const { return size_; }  // with the gaps between spans
  PointRows rows() const { return table_.rows(); }
  std::size_t bytes() const { return table_.bytes(); }

 private:
  BlockGrid grid_;
  std::vector<Span> spans_;
  int size_ = 0, added_ = 0;
  bool colour_ = false;
  std::mutex adding_;
  PointTable table_;
};

}  // namespace edgefold
