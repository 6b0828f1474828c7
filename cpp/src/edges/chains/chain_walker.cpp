#include "edges/chains/chain_walker.hpp"

#include <numeric>

#include "edges/tuning.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {
namespace {

// A point's fate depends on this many points either way along its chain.
constexpr int kReach = tuning::kLongestBridge + tuning::kRunStrength;

void bridge(const std::int32_t* chains, int from, std::int32_t* kept) {
  int end = from + 1;
  for (; !kept[end]; ++end) {
    if (chains[end] < 0 || end - from > tuning::kLongestBridge) return;
  }
  std::fill(kept + from, kept + end, 1);
}

}  // namespace

// Each step waits for a node to load, so several strands of chains are walked at once, without a
// branch at their ends. Returns how many points there are.
int ChainWalker::walk(const Linker& linker, const Point* points, const std::int32_t* head,
                      const std::int32_t* end) {
  const std::int32_t* const nodes = linker.nodes();
  std::uint8_t* const seen = linker.seen();
  const int strands = static_cast<int>(std::min<std::ptrdiff_t>(end - head, kStrands));
  std::uint32_t at[kStrands] = {};
  for (int k = 0; k < strands; ++k) at[k] = *head++;

  constexpr int kStretch = 256;
  int steps = 0;
  while (end - head >= kStrands) {
    std::int32_t walked[kStrands][kStretch];
    std::ptrdiff_t step = 0;
    for (; step < kStretch && end - head >= kStrands; ++step) {
      EDGEFOLD_UNROLL(4)
      for (int k = 0; k < kStrands; ++k) {
        const std::int32_t word = nodes[at[k]], last = word >> 31;
        seen[at[k]] = 1;
        prefetch(points + at[k]);
        walked[k][step] = at[k] | (word & ~node::kIndex);
        at[k] = (word ^ ((word ^ *head) & last)) & node::kIndex;
        head -= last;
      }
    }
    for (int k = 0; k < kStrands; ++k)
      std::copy_n(walked[k], step, strands_[k].grow(steps + step, steps) + steps);
    steps += step;
  }

  int size = 0;
  const auto walk_to_end = [&](std::int32_t i) {
    for (std::int32_t word = 0; word >= 0;) {
      std::int32_t* const to = room(size + kStretch, size);
      for (const int full = size + kStretch; word >= 0 && size < full; i = word & node::kIndex) {
        word = nodes[i], seen[i] = 1;
        prefetch(points + i);
        to[size++] = i | (word & ~node::kIndex);
      }
    }
  };
  for (int k = 0; k < strands; ++k) {
    std::copy_n(strands_[k].data(), steps, room(size + steps, size) + size);
    size += steps;
    walk_to_end(at[k]);
  }
  while (head < end) walk_to_end(*head++);
  return size;
}

std::int32_t* ChainWalker::select(std::int32_t* chains, int count) {
  const int size = count + 2 * kMaxLanes;
  std::int32_t *const kept = selection_.grow(2 * size, 0), *const gaps = kept + size;
  for (std::int32_t* padding : {chains - path::kPadding, chains + count})
    std::fill_n(padding, path::kPadding, path::kLast);
  const int gap_count = kernels<ChainKernels>().find_seeds(chains, count, kept, gaps);
  for (int k = 0; k < gap_count; ++k) bridge(chains, gaps[k], kept);
  return kept;
}

void ChainWalker::add_open_chains(const Linker& linker, const Point* points,
                                  const std::int32_t* heads, int count, Path& to) {
  if (count == 0) return;
  const int size = walk(linker, points, heads, heads + count);
  std::int32_t* const chains = room(size, size);
  to.append(chains, select(chains, size), size);
}

// A loop becomes an open chain that overlaps itself with silent points, so that it does not matter
// where it starts.
void ChainWalker::add_loop(const Linker& linker, int first, Path& to) {
  constexpr int kGuides = tuning::kGentleTurningLinks;
  Buffer<std::int32_t>& loop = strands_[0];
  int size = 0;
  for (int i = first; !linker.seen()[i]; i = linker.nodes()[i] & node::kIndex, ++size) {
    linker.seen()[i] = 1;
    loop.grow(size + 1, size)[size] = i | (linker.nodes()[i] & ~node::kIndex);
  }
  const int overlap = kGuides + std::min(kReach, size + tuning::kRunStrength),
            count = size + 2 * overlap;
  std::int32_t* chain = room(count, 0);
  for (int i = 0, place = size - overlap % size; i < count; ++i, ++place) {
    place = place == size ? 0 : place;
    chain[i] = loop.data()[place];
  }
  chain[count - 1] |= path::kLast;
  std::int32_t* const kept = select(chain, count) + overlap - kGuides;
  const int begun = to.size(), guided = size + 2 * kGuides;
  kept[guided] = 0;
  to.append(chain + overlap - kGuides, kept, guided);
  for (int k = std::accumulate(kept, kept + kGuides, 0); k > 0; --k) to.silence(begun + k - 1);
  for (int k = std::accumulate(kept + guided - kGuides, kept + guided, 0); k > 0; --k)
    to.silence(to.size() - k);
}

std::size_t ChainWalker::bytes() const {
  std::size_t total = walked_.bytes() + selection_.bytes();
  for (const auto& strand : strands_) total += strand.bytes();
  return total;
}

}  // namespace edgefold
