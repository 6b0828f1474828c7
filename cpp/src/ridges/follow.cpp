#include "ridges/follow.hpp"

#include <utility>

#include "base/threads.hpp"
#include "ridges/crest_kernels.hpp"
#include "ridges/follow_kernels.hpp"
#include "ridges/tuning.hpp"
#include "simd/dispatch.hpp"

namespace edgefold::ridges {
namespace {

constexpr int kGroupCrests = 2048;

// Lists the crests of the chains that have enough evidence, and clears the nodes that it passes.
class Walker {
 public:
  Walker(std::int32_t* nodes, int crests, Buffer<std::int32_t>& memory)
      : nodes_(nodes), chains_(memory.reserve(crests + 2 * kMaxLanes) + kMaxLanes) {
    chains_[-1] = path::kLast;
  }

  void walk(std::int32_t crest, std::int32_t from) {
    const float least = tuning::kLineEvidence * kFullStrength / tuning::kMostEvidence;
    int end = size_, strength = 0;
    for (std::int32_t node; (node = std::exchange(nodes_[crest], 0)) != 0;) {
      chains_[end++] = crest, strength += node >> key::kStrength;
      from = std::exchange(crest, (node & node::kIndex) ^ from);
    }
    chains_[end - 1] |= path::kLast;
    size_ = strength >= least ? end : size_;
    if (size_ >= starts_.back() + kGroupCrests) starts_.push_back(size_), stop_if_interrupted();
  }

  // Calls visit(chains, count) for each group.
  template <class Visit>
  void for_groups(Visit visit) const {
    for (std::size_t k = 0; k < starts_.size(); ++k)
      visit(chains_ + starts_[k], (k + 1 < starts_.size() ? starts_[k + 1] : size_) - starts_[k]);
  }
  int size() const { return size_; }
  int groups() const { return static_cast<int>(starts_.size()); }

 private:
  std::int32_t* const nodes_;
  std::int32_t* const chains_;
  int size_ = 0;
  std::vector<int> starts_{0};
};

Starts starts_in(Buffer<std::int32_t>& memory, int crests) {
  const int room = crests + kMaxLanes;
  return {memory.reserve(2 * room), memory.data() + room};
}

std::vector<std::int32_t> block_origins(const KeyedPoints& crests) {
  std::vector<std::int32_t> origins(crests.size / kMaxLanes);
  for (int block = 0; block < crests.grid.size(); ++block) {
    const auto [first, count] = crests.spans[block];
    const Area area = crests.grid[block];
    std::fill_n(origins.begin() + first / kMaxLanes, divide_up(count, kMaxLanes),
                area.top << site::kRow | area.left);
  }
  return origins;
}

// Indices depend on the threads, so each loop starts at its first pixel, and they come in that
// order.
template <class PixelOf>
void walk_loops(const Starts& turns, const std::int32_t* nodes, Links choices, PixelOf pixel_of,
                Walker& walker) {
  std::vector<std::pair<std::int32_t, std::int32_t>> firsts;
  for (int k = 0; k < turns.count; ++k) {
    const std::int32_t start = turns.crest[k];
    if (nodes[start] == 0) continue;
    std::pair first(pixel_of(start), start);
    std::int32_t crest = start, from = turns.from[k];
    do {
      from = std::exchange(crest, (nodes[crest] & node::kIndex) ^ from);
      first = std::min(first, {pixel_of(crest), crest});
    } while (crest > start);  // its least index goes all the way round
    if (crest == start) firsts.push_back(first);
  }
  std::sort(firsts.begin(), firsts.end());
  for (const auto& [pixel, crest] : firsts) walker.walk(crest, choices.previous[crest]);
}

}  // namespace

Sites follow_lines(const Level& level, const Crests& crests, int threads, Buffers& buffers,
                   SiteMemory& memory) {
  const KeyedPoints keyed = crests.keyed();
  if (keyed.size == 0) return {level, 0, 0, memory};
  const auto& table = kernels<FollowKernels>();
  const Links choices = buffers.linker.choose_for_lines(keyed, threads);
  std::int32_t* const nodes = buffers.nodes.reserve(keyed.size);
  Starts ends = starts_in(buffers.ends, keyed.size), turns = starts_in(buffers.turns, keyed.size);
  for (int block = 0; block < keyed.grid.size(); ++block)
    table.make_nodes(choices, keyed.keys, keyed.spans[block].first, keyed.spans[block].count, nodes,
                     ends, turns);
  table.drop_short(nodes, ends), table.drop_short(nodes, turns);

  Walker walker(nodes, keyed.size, buffers.chains);
  for (int k = 0; k < ends.count; ++k) walker.walk(ends.crest[k], ends.from[k]);
  const std::vector<std::int32_t> origins = block_origins(keyed);
  const auto pixel_of = [&](std::int32_t crest) {
    const std::int32_t key = keyed.keys[crest] & node::kIndex;
    return origins[crest / kMaxLanes] + (key & ~site::kColumnMask) +
           ((key & site::kColumnMask) >> key::kColumn);
  };
  walk_loops(turns, nodes, choices, pixel_of, walker);

  Sites sites(level, walker.size(), walker.groups(), memory);
  const auto parity =
      static_cast<std::int32_t>(level.grid.top % 2 << site::kRow | level.grid.left % 2);
  walker.for_groups([&](const std::int32_t* chains, int count) {
    sites.add_group(table.choose_sites(chains, count, keyed.keys, origins.data(), parity,
                                       sites.columns(sites.size())));
  });
  return sites;
}

}  // namespace edgefold::ridges
