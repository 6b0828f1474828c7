#include "edges/chains/chains.hpp"

#include "base/threads.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {

// What the open chains leave unseen is in loops.
void Chains::walk_loops() {
  constexpr int kLongPath = 2048;
  Path* path = nullptr;
  for (int block = 0; block < store_->grid().size(); ++block) {
    const auto [first, count] = store_->span(block);
    const std::uint8_t *const seen = linker_.seen(), *const end = seen + first + count;
    for (const std::uint8_t* at = seen + first;
         at < end && (at = static_cast<const std::uint8_t*>(std::memchr(at, 0, end - at)));) {
      if (!path || path->size() > kLongPath) {
        paths_.resize(std::max<std::size_t>(paths_.size(), path_count_ + 1));
        (path = &paths_[path_count_++])->clear();
      }
      walkers_[0].add_loop(linker_, static_cast<int>(at - seen), *path);
    }
  }
}

void Chains::link(const PointStore& store, int threads, const std::function<void()>& meanwhile) {
  store_ = &store;
  // Below this, the passes are quicker than the barriers between them.
  threads_ = store.size() < 4'000 ? 1 : threads;
  linker_.link(store, threads_, meanwhile);
}

void Chains::follow(const std::function<void(Path&)>& on_path) {
  const PointStore& store = *store_;
  path_count_ = store.size() > 0 ? store.grid().size() : 0;
  paths_.resize(std::max<std::size_t>(paths_.size(), path_count_));
  walkers_.resize(std::max<std::size_t>(walkers_.size(), threads_));
  parallel_for(path_count_, threads_, [&](Index block, int thread) {
    const std::int32_t* const heads = linker_.heads() + store.span(block).first;
    paths_[block].clear();
    walkers_[thread].add_open_chains(linker_, store.rows().points, heads, linker_.head_count(block),
                                     paths_[block]);
    if (paths_[block].size() > 0) on_path(paths_[block]);
  });
  const int open = path_count_;
  walk_loops();
  for (int k = open; k < path_count_; ++k) on_path(paths_[k]);
}

Edges Chains::finish(const Units& units, const FillIn* others) const {
  std::vector<Index> starts(path_count_ + 1);
  for (int k = 0; k < path_count_; ++k) starts[k + 1] = starts[k] + paths_[k].spoken();
  Edges edges(starts.back() + (others ? others->size() : 0));
  const auto write_others = [&] {
    if (others) others->write(edges.from(starts.back()));
  };
  parallel_for_beside(write_others, path_count_, threads_, [&](Index k, int) {
    if (paths_[k].size() == 0) return;
    kernels<ChainKernels>().finish(store_->rows().points, paths_[k].entries(), paths_[k].size(),
                                   paths_[k].spoken(), units, edges.from(starts[k]));
  });
  return edges;
}

Trace Chains::trace(const Units& units) {
  Trace trace{finish(units), {}, {}, static_cast<int>(units.scale)};
  trace.next.resize(trace.points.size());
  trace.silent.resize(trace.points.size());
  std::int32_t* const renumbered = renumbered_.grow(store_->size(), 0);
  std::fill_n(renumbered, store_->size(), -1);
  std::int32_t count = 0;
  for (int k = 0; k < path_count_; ++k) {
    const std::int32_t begun = count;
    for (int i = 0; i < paths_[k].size(); ++i) {
      const std::int32_t* const entry = paths_[k].entries() + i;
      if (*entry & path::kSilent) continue;
      trace.next[count] = entry[*entry >= 0] & path::kIndex;
      renumbered[*entry & path::kIndex] = count++;
    }
    for (std::int32_t i = begun; i < count; ++i)
      trace.next[i] = renumbered[trace.next[i]] < 0 ? i : renumbered[trace.next[i]];
  }
  return trace;
}

std::size_t Chains::bytes() const {
  std::size_t total = linker_.bytes() + renumbered_.bytes();
  for (const Path& path : paths_) total += path.bytes();
  for (const ChainWalker& walker : walkers_) total += walker.bytes();
  return total;
}

}  // namespace edgefold
