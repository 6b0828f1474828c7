// An octave's points in order along their edges, so that a point's neighbours are beside it.
#pragma once

#include <functional>

#include "edges/chains/chain_walker.hpp"
#include "edges/octaves/fill_in.hpp"

namespace edgefold {

class Chains {
 public:
  // `store` must outlive the calls below. One thread does `meanwhile`.
  void link(const PointStore& store, int threads, const std::function<void()>& meanwhile = [] {});

  // Walks the chains and selects the points to keep. `on_path` sees each new path, from any thread,
  // while its points are in the cache.
  void follow(const std::function<void(Path&)>& on_path = [](Path&) {});

  int path_count() const { return path_count_; }
  Path& path(int number) { return paths_[number]; }

  // The points that are not silent, path after path, and then any `others`.
  Edges finish(const Units& units, const FillIn* others = nullptr) const;

  // The same, with their links.
  Trace trace(const Units& units);

  const Linker& linker() const { return linker_; }
  std::size_t bytes() const;

 private:
  void walk_loops();

  const PointStore* store_ = nullptr;
  int threads_ = 1, path_count_ = 0;
  Linker linker_;

  Buffer<std::int32_t> renumbered_;
  std::vector<Path> paths_;           // for each block those that start in it; then the loops
  std::vector<ChainWalker> walkers_;  // one for each thread
};

}  // namespace edgefold
