#include "edges/chains/linker.hpp"

#include "base/threads.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {
namespace {

// A point can lie outside its block, and looks farther, at points whose rivals lie one farther
// still. Those look for rivals too.
constexpr int kRim = key::kOffset + PointMap::kReach + 1, kMargin = kRim + 1;
constexpr int kStride = Block::kColumns + 16, kMapSize = (Block::kRows + 2 * kMargin) * kStride;

// Noise can split one edge's peak in two, and the fits then meet: of two points that share a pixel,
// or face the same way side by side on a scan line, the better one stays.
bool beats_rivals(std::int32_t* at, int step, std::int32_t entry, const Point* points) {
  using key::kTurn;
  const auto doubt = [&](std::int32_t of) {
    return points[(of >> PointMap::kTagBits) - 1].position_std;
  };
  for (std::int32_t* other : {at, at - step, at + step}) {
    const bool same_axis = ((*other ^ entry) >> key::kSteep & 1) == 0;
    const bool same_way = ((*other - entry + kTurn / 8) & (kTurn - 1)) <= kTurn / 4;
    if (!*other || (other != at && !(same_axis && same_way))) continue;
    if (doubt(*other) <= doubt(entry)) return false;
    *other = 0;
  }
  return true;
}

EDGEFOLD_APART void insert(const Placing placing, const Moves moves, const Point* points,
                           std::int32_t* entries) {
  EDGEFOLD_UNROLL(8)
  for (std::ptrdiff_t i = 0; i < moves.placed; ++i) entries[moves.still[i]] = placing.entry[i];
  entries[0] = 0;
  for (int k = 0; k < moves.count; ++k) {
    const std::int32_t entry = placing.entry[moves.moved[k]];
    std::int32_t* const at = entries + placing.pixel[moves.moved[k]];
    const int step = entry >> key::kSteep & 1 ? kStride : 1;
    if ((at[-step] | at[0] | at[step]) == 0 || beats_rivals(at, step, entry, points)) *at = entry;
  }
}

// Trims whole vectors off a block's points, but none in the window's rows. Points are in the order
// of their peaks, which lie within key::kOffset of them.
PointStore::Span near_rows(PointStore::Span span, const std::int32_t* keys,
                           const MapWindow& window) {
  const auto row = [&](int i) { return (keys[i] & node::kIndex) >> key::kRow; };
  int first = span.first, last = first + span.count;
  if (window.top > 0) {
    for (first = last; first > span.first && row(first - 1) >= window.top - key::kOffset;)
      first = std::max(first - kMaxLanes, span.first);
  } else if (window.bottom <= kRim) {
    const int end = last;
    for (last = first; last < end && row(last) < window.bottom + 3 * key::kOffset;)
      last = std::min(last + kMaxLanes, end);
  }
  return {first, last - first};
}

template <class Visit>
void for_blocks_around(const BlockGrid& grid, int block, Visit visit) {
  const int across = grid.across(), row = block / across, column = block % across;
  for (int y = std::max(row - 1, 0); y <= row + 1 && y * across < grid.size(); ++y) {
    for (int x = std::max(column - 1, 0); x <= column + 1 && x < across; ++x) visit(y * across + x);
  }
}

}  // namespace

void Linker::choose_neighbours(const KeyedPoints& store, int block, Map& map, Links choices) {
  const auto& table = kernels<ChainKernels>();
  int room = kMaxLanes;
  for_blocks_around(store.grid, block, [&](int other) { room += store.spans[other].count; });
  std::int32_t* const pixel = map.placing.grow(4 * room, 0);
  std::int32_t* const entry = pixel + room;
  Moves moves{entry + room, entry + 2 * room};

  const Area own = store.grid[block];
  int own_place = 0;
  for_blocks_around(store.grid, block, [&](int other) {
    const Area area = store.grid[other];
    const int top = own.top - area.top, left = own.left - area.left;
    const MapWindow window{top - kRim,
                           top + own.rows + kRim,
                           left - kRim,
                           left + own.columns + kRim,
                           (kMargin - top) * kStride + kMargin - left,
                           kStride};
    const auto [first, count] = near_rows(store.spans[other], store.keys, window);
    if (other == block) own_place = moves.placed;
    table.place(store.keys + first, first, count, window, {pixel, entry}, moves);
  });

  map.entries.resize(kMapSize);
  std::int32_t* const entries = map.entries.data();
  insert({pixel, entry}, moves, store.points, entries);
  const auto [first, count] = store.spans[block];
  const auto link = store.points ? table.link : table.link_lines;
  link({entries, kStride, store.points}, {pixel + own_place, entry + own_place}, first, count,
       {choices.next + first, choices.previous + first});

  EDGEFOLD_UNROLL(8)
  for (int i = 0, end = moves.placed; i < end; ++i) entries[pixel[i]] = 0;
}

Links Linker::choose(const KeyedPoints& store, int threads,
                     const std::function<void()>& meanwhile) {
  const Links choices{choices_.grow(2 * store.size, 0), choices_.data() + store.size};
  maps_.resize(std::max<std::size_t>(threads, maps_.size()));
  parallel_for_beside(meanwhile, store.grid.size(), threads, [&](Index block, int thread) {
    if (store.spans[block].count > 0) choose_neighbours(store, block, maps_[thread], choices);
  });
  return choices;
}

Links Linker::choose_for_lines(const KeyedPoints& lines, int threads) {
  return choose(lines, threads, [] {});
}

void Linker::link(const PointStore& store, int threads, const std::function<void()>& meanwhile) {
  const int size = store.size();
  nodes_ = store.rows().keys;
  const Links choices =
      choose({store.grid(), store.spans(), nodes_, store.rows().points, size}, threads, meanwhile);
  const Nodes all{nodes_, seen_.grow(size, 0), heads_.grow(size + 1, 0)};
  head_counts_.resize(store.grid().size());
  parallel_for(store.grid().size(), threads, [&](Index block, int) {
    const auto [first, count] = store.span(block);
    head_counts_[block] = kernels<ChainKernels>().make_nodes(
        choices, first, count, {all.nodes, all.seen, all.heads + first});
  });
}

std::size_t Linker::bytes() const {
  return choices_.bytes() + heads_.bytes() + seen_.bytes() +
         maps_.size() * kMapSize * sizeof(std::int32_t);
}

}  // namespace edgefold
