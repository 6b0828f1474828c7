#include "edges/chains.hpp"

#include <numeric>

#include "image/parallel.hpp"
#include "kernels/isa.hpp"

namespace edgefold {

// Each step waits for a node to load, so several chains are walked at once, without a branch at
// their ends. The points themselves are fetched meanwhile. Returns how many there are.
int Chains::walk_open_chains(int block, Scratch& scratch) const {
  const Point* const points = store_->rows().points;
  const std::int32_t* const nodes = linker_.nodes();
  std::uint8_t* const seen = linker_.seen();
  const std::int32_t *head = linker_.heads() + store_->span(block).first, *const end =
                                                                              head +
                                                                              linker_.head_count(
                                                                                  block);
  const int walkers = static_cast<int>(std::min<std::ptrdiff_t>(end - head, kWalkers));
  std::uint32_t at[kWalkers] = {};
  for (int k = 0; k < walkers; ++k) at[k] = *head++;

  constexpr int kStretch = 256;
  int steps = 0;
  while (end - head >= kWalkers) {
    std::int32_t walked[kWalkers][kStretch];
    std::ptrdiff_t step = 0;
    for (; step < kStretch && end - head >= kWalkers; ++step) {
#pragma GCC unroll 4
      for (int k = 0; k < kWalkers; ++k) {
        const std::int32_t word = nodes[at[k]], last = word >> 31;
        seen[at[k]] = 1;
        __builtin_prefetch(points + at[k], 0, 2);
        walked[k][step] = at[k] | (word & ~node::kIndex);
        at[k] = (word ^ ((word ^ *head) & last)) & node::kIndex;
        head -= last;
      }
    }
    for (int k = 0; k < kWalkers; ++k)
      std::copy_n(walked[k], step, scratch.strands[k].grow(steps + step, steps) + steps);
    steps += step;
  }

  int size = 0;
  const auto walk_to_end = [&](std::int32_t i) {
    for (std::int32_t word = 0; word >= 0;) {
      std::int32_t* const to = scratch.walked.grow(size + kStretch, size);
      for (const int full = size + kStretch; word >= 0 && size < full; i = word & node::kIndex) {
        word = nodes[i], seen[i] = 1;
        __builtin_prefetch(points + i, 0, 2);
        to[size++] = i | (word & ~node::kIndex);
      }
    }
  };
  for (int k = 0; k < walkers; ++k) {
    std::copy_n(scratch.strands[k].data(), steps, scratch.walked.grow(size + steps, size) + size);
    size += steps;
    walk_to_end(at[k]);
  }
  while (head < end) walk_to_end(*head++);
  return size;
}

// A loop becomes an open chain that overlaps itself with silent points, so that it does not matter
// where it starts.
void Chains::add_loop(int first, Scratch& scratch, Path& to) {
  constexpr int kGuides = tuning::kGentleTurningLinks;
  Buffer<std::int32_t>& loop = scratch.strands[0];
  int size = 0;
  for (int i = first; !linker_.seen()[i]; i = linker_.nodes()[i] & node::kIndex, ++size) {
    linker_.seen()[i] = 1;
    loop.grow(size + 1, size)[size] = i | (linker_.nodes()[i] & ~node::kIndex);
  }
  const int overlap = kGuides + std::min(Walked::kReach, size + tuning::kRunStrength),
            count = size + 2 * overlap;
  std::int32_t* chain = scratch.walked.grow(count, 0);
  for (int i = 0, place = size - overlap % size; i < count; ++i, ++place) {
    place = place == size ? 0 : place;
    chain[i] = loop.data()[place];
  }
  chain[count - 1] |= path::kLast;
  std::int32_t* const kept = scratch.walked.select(count) + overlap - kGuides;
  const int begun = to.size(), guided = size + 2 * kGuides;
  kept[guided] = 0;
  to.append(chain + overlap - kGuides, kept, guided);
  for (int k = std::accumulate(kept, kept + kGuides, 0); k > 0; --k) to.silence(begun + k - 1);
  for (int k = std::accumulate(kept + guided - kGuides, kept + guided, 0); k > 0; --k)
    to.silence(to.size() - k);
}

// What the open chains leave unseen is in loops.
void Chains::walk_loops(Scratch& scratch) {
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
      add_loop(static_cast<int>(at - seen), scratch, *path);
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
  scratch_.resize(std::max<std::size_t>(scratch_.size(), threads_));
  parallel_for(path_count_, threads_, [&](Index block, int thread) {
    Scratch& scratch = scratch_[thread];
    paths_[block].clear();
    const int count = walk_open_chains(static_cast<int>(block), scratch);
    if (count == 0) return;
    paths_[block].append(scratch.walked.entries(), scratch.walked.select(count), count);
    on_path(paths_[block]);
  });
  const int open = path_count_;
  walk_loops(scratch_[0]);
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
  return total;
}

}  // namespace edgefold
