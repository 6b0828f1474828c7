// Joins each point to its neighbours along the edge, and leaves out those that repeat another.
#pragma once

#include <functional>

#include "edges/point_store.hpp"

namespace edgefold {

// Keys block by block, as a PointStore has them.
struct KeyedPoints {
  const BlockGrid& grid;
  const PointStore::Span* spans;
  const std::int32_t* keys;
  const Point* points;  // null for lines, none of whose points may have moved
  int size;
};

class Linker {
 public:
  // Turns the store's keys into nodes. One thread does `meanwhile`.
  void link(const PointStore& store, int threads, const std::function<void()>& meanwhile);

  // Only the choices, for points of lines; see ChainKernels::link_lines. They last until the next
  // call.
  Links choose_for_lines(const KeyedPoints& lines, int threads);

  // See Nodes. Walking the chains may mark `seen`.
  const std::int32_t* nodes() const { return nodes_; }
  std::uint8_t* seen() const { return seen_.data(); }
  // A block's heads start at the index of its first point.
  const std::int32_t* heads() const { return heads_.data(); }
  int head_count(int block) const { return head_counts_[block]; }
  std::size_t bytes() const;

 private:
  struct Map {
    std::vector<std::int32_t> entries;  // all 0 between uses
    Buffer<std::int32_t> placing;
  };

  Links choose(const KeyedPoints& store, int threads, const std::function<void()>& meanwhile);
  static void choose_neighbours(const KeyedPoints& store, int block, Map& map, Links choices);

  std::int32_t* nodes_ = nullptr;
  Buffer<std::int32_t> choices_, heads_;
  Buffer<std::uint8_t> seen_;
  std::vector<int> head_counts_;
  std::vector<Map> maps_;  // one for each thread
};

}  // namespace edgefold
