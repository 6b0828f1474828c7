// Each point's neighbours along its edge, from a map of the pixels around it.
#pragma once

#include "edges/chains/chain_kernels.hpp"
#include "simd/gathers.hpp"
#include "simd/packer.hpp"
#include "simd/shorts.hpp"

namespace edgefold {
namespace {

using key::kTurn;

EDGEFOLD_INLINE Ints indices_from(int first) { return to_ints(lane_numbers()) + first; }
EDGEFOLD_INLINE Ints index_of(Ints entry) { return (entry >> PointMap::kTagBits) - 1; }

// Lists the keys that lie in the window, and returns how many.
EDGEFOLD_INLINE int list_inside(const std::int32_t* keys, int count, const MapWindow& window,
                                std::int32_t* places) {
  // A key's row and column are checked together. Each has a spare bit on top, which a borrow sets.
  const auto as_key = [](int row, int column) {
    return (row + key::kOffset) * (1 << key::kRow) + (column + key::kOffset) * (1 << key::kColumn);
  };
  constexpr int kBorrows = 1 << (key::kRow - 1) | 1 << (key::kStrength - 1);
  const Ints low = as_key(window.top, window.left),
             high = as_key(window.bottom - 1, window.right - 1) + ((1 << key::kColumn) - 1);
  int listed = 0;
  Ints place = 0;
  EDGEFOLD_UNROLL(2)
  for (int i = 0; i < count; i += kLanes, place += kLanes) {
    const Ints bits = load(keys + i);
    const Packer pack(to_mask((((bits - low) | (high - bits)) & kBorrows) == 0));
    pack.count_from(places + listed, place);
    listed += pack.count();
  }
  while (listed > 0 && places[listed - 1] >= count) --listed;
  store(places + listed, Ints(0));
  return listed;
}

void place(const std::int32_t* keys, int first, int count, const MapWindow& shared, Placing placing,
           Moves& result) {
  const MapWindow window = shared;
  Moves moves = result;
  std::int32_t* const places = placing.entry + moves.placed;
  const int inside = list_inside(keys, count, window, places);
  const Ints origin = window.origin - key::kOffset * (window.stride + 1),
             steps = 1 | window.stride << 16;
  for (int i = 0; i < inside; i += kLanes) {
    const Ints bits = inside == count ? load(keys + i) : gather(keys, places + i);
    const Ints halves = (bits & (node::kIndex & -(1 << key::kRow))) |
                        (bits & ((1 << key::kRow) - 1)) >> key::kColumn;
    const Ints pixel = multiply_pairs(halves, steps) + origin;
    const int at = moves.placed + i;
    store(placing.pixel + at, pixel);
    store(placing.entry + at, (load(places + i) + (first + 1)) << PointMap::kTagBits |
                                  (bits & ((1 << PointMap::kTagBits) - 1)));
    store(moves.still + at, pixel & ~(bits >> key::kMoved));
    const Packer pack(first_lanes(inside - i) & to_mask(bits < 0));
    pack.count_from(moves.moved + moves.count, at);
    moves.count += pack.count();
  }
  moves.placed += inside;
  result = moves;
}

// The way forward is (sin, cos) of the direction. These choose by it.
template <class Vector>
EDGEFOLD_INLINE Vector if_leftward(Ints entry, Vector yes, Vector no) {
  return select_by_bit<key::kSteep - 1>(entry, yes, no);
}
template <class Vector>
EDGEFOLD_INLINE Vector if_upward(Ints entry, Vector yes, Vector no) {
  return if_leftward(entry + kTurn / 4, yes, no);
}
template <class Vector>
EDGEFOLD_INLINE Vector if_level(Ints entry, Vector yes, Vector no) {
  return select_by_bit<key::kSteep - 2>(entry + kTurn / 8, yes, no);
}

// Within 17 degrees.
EDGEFOLD_INLINE Mask is_diagonal(Ints entry) {
  return to_mask(((entry - 3) & (kTurn / 4 - 1)) < 3);
}

// `entry` if it is a point that turns from `own` by no more than `sharpest`; else `choice`.
template <bool kLines>
EDGEFOLD_INLINE Ints consider(Ints entry, Ints own, int sharpest, Ints choice) {
  Ints turn = (entry - (own - sharpest)) & (kTurn - 1);
  if constexpr (kLines) turn = (turn & (kTurn / 2 - 1)) | ((entry ^ own) & (kTurn / 2));
  return select(to_mask((entry > 0) & (turn < 2 * sharpest + 1)), entry, choice);
}

// Where a diagonal edge changes its scan axis it can lose a point, which is stepped over. `ends`
// are the places of the points that found no neighbour this way; there is room for a vector more.
template <bool kLines>
void leap(const PointMap& map, Placing placed, std::int32_t* ends, int count, int way,
          std::int32_t* choices) {
  constexpr int kSharpestLeap = kTurn / 10;
  if (count > 0) store(ends + count, Ints(ends[0]));
  for (int i = 0; i < count; i += kLanes) {
    const Ints own = gather(placed.entry, ends + i), at = gather(placed.pixel, ends + i);
    const Ints x = if_leftward(own, Ints(-way), Ints(way)),
               y = if_upward(own, Ints(-way * map.stride), Ints(way * map.stride));
    Ints choice = own;
    for (const Ints& step : {x + y, y, x})
      choice = consider<kLines>(gather(map.entries, at + x + y + step), own, kSharpestLeap, choice);
    const Indices chosen(index_of(choice));
    EDGEFOLD_UNROLL(16)
    for (int lane = 0; lane < kLanes; ++lane) choices[ends[i + lane]] = chosen.of[lane];
  }
}

// Returns the points that are in the map.
template <bool kLines>
EDGEFOLD_INLINE Mask look_around(const PointMap& map, const std::int32_t* pixels, Ints own,
                                 Ints& next, Ints& previous) {
  constexpr int kSharpestTurn = kTurn / 6;  // 56 degrees from one point to the next
  Floats rows[3][4];                        // the entries around each point, as their bits
  gather_four<3>(reinterpret_cast<const float*>(map.entries) - map.stride - 1, pixels, rows[0],
                 map.stride);

  // Mirrored and transposed so that forward is [1][2], and it leans toward [2][1].
  const auto exchange = [&](auto choose, Floats& a, Floats& b) EDGEFOLD_IN_PLACE {
    const Floats old = a;
    a = choose(own, b, a), b = choose(own, old, b);
  };
  const auto unless_level = [](Ints entry, Floats a, Floats b) { return if_level(entry, b, a); };
  for (int k = 0; k < 3; ++k) exchange(if_leftward<Floats>, rows[k][0], rows[k][2]);
  for (int k = 0; k < 3; ++k) exchange(if_upward<Floats>, rows[0][k], rows[2][k]);
  exchange(unless_level, rows[0][1], rows[1][0]);
  exchange(unless_level, rows[0][2], rows[2][0]);
  exchange(unless_level, rows[1][2], rows[2][1]);

  static constexpr int kNearestLast[][2] = {{0, 2}, {2, 2}, {2, 1}, {1, 2}};
  next = previous = own;
  EDGEFOLD_UNROLL(4)
  for (const auto& [y, x] : kNearestLast) {
    next = consider<kLines>(as_ints(rows[y][x]), own, kSharpestTurn, next);
    previous = consider<kLines>(as_ints(rows[2 - y][2 - x]), own, kSharpestTurn, previous);
  }
  return to_mask(as_ints(rows[1][1]) == own);
}

template <bool kLines>
void link(const PointMap& shared, Placing placed, int first, int count, Links choices) {
  constexpr int kStretch = 1024;
  const PointMap map = shared;
  for (int begin = 0; begin < count; begin += kStretch) {
    std::int32_t ends[kStretch + kLanes], starts[kStretch + kLanes];
    int end_count = 0, start_count = 0;
    for (int i = begin; i < count && i < begin + kStretch; i += kLanes) {
      const Mask real = first_lanes(count - i);
      const Indices at(select(real, load(placed.pixel + i), Ints(placed.pixel[0])));
      for (int k = 0; k < kLanes && !kLines; k += 2)
        prefetch<Cache::outer>(map.points + first + i + k);
      const Ints own = load(placed.entry + i);
      Ints next, previous;
      const Mask mapped = real & look_around<kLines>(map, at.of, own, next, previous);
      store(choices.next + i, select(mapped, index_of(next), indices_from(first + i)));
      store(choices.previous + i, select(mapped, index_of(previous), indices_from(first + i)));

      const Mask diagonal = mapped & is_diagonal(own);
      const Packer end(diagonal & to_mask(next == own)), start(diagonal & to_mask(previous == own));
      end.count_from(ends + end_count, i), start.count_from(starts + start_count, i);
      end_count += end.count(), start_count += start.count();
    }
    leap<kLines>(map, placed, ends, end_count, 1, choices.next);
    leap<kLines>(map, placed, starts, start_count, -1, choices.previous);
  }
}

EDGEFOLD_INLINE Ints if_mutual(const std::int32_t* choices, const std::int32_t* returns, int i) {
  return xsimd::select(gather(returns, choices + i) == indices_from(i), load(choices + i),
                       indices_from(i));
}

// Reads a vector of points, and one more.
EDGEFOLD_INLINE Mask leads_to_next(const double* x, const double* y, const float* direction) {
  constexpr float kSharpestTurn = 1;  // radians
  float steps[2][kLanes];
  EDGEFOLD_UNROLL(1)
  for (int lane = 0; lane < kLanes; ++lane) {
    steps[0][lane] = static_cast<float>(x[lane + 1] - x[lane]),
    steps[1][lane] = static_cast<float>(y[lane + 1] - y[lane]);
  }
  const Floats dx = load(steps[0]), dy = load(steps[1]), own = load(direction),
               other = load(direction + 1);
  const Normal normal(own);
  const Floats ahead = dy * normal.x - dx * normal.y, square = dx * dx + dy * dy;
  return (square < kTouching * kTouching) & (ahead * abs(ahead) > 0.25f * square) &
         (abs(least_turn(other - own)) < kSharpestTurn) & (abs(own) < 3.2f) & (abs(other) < 3.2f);
}

int find_chain_ends(const OrientedPoints& points, std::int32_t* ends) {
  int i = 0, listed = 0;
  const auto list = [&](Mask last) EDGEFOLD_IN_PLACE {
    const Packer pack(last);
    pack.count_from(ends + listed, i + 1);
    listed += pack.count();
  };
  for (; i + kLanes < points.count; i += kLanes)
    list(~leads_to_next(points.x + i, points.y + i, points.direction + i));
  const int rest = points.count - i;
  double x[kLanes + 1] = {}, y[kLanes + 1] = {};
  float direction[kLanes + 1] = {};
  for (int k = 0; k < rest; ++k)
    x[k] = points.x[i + k], y[k] = points.y[i + k], direction[k] = points.direction[i + k];
  list(first_lanes(rest) & ~(first_lanes(rest - 1) & leads_to_next(x, y, direction)));
  return listed;
}

int make_nodes(Links choices, int first, int count, Nodes to) {
  int heads = 0;
  for (int i = first; i < first + count; i += kLanes) {
    const Ints self = indices_from(i), next = if_mutual(choices.next, choices.previous, i);
    const Mask last = to_mask(next == self),
               head = to_mask(if_mutual(choices.previous, choices.next, i) == self);
    store(to.nodes + i, next | (load(to.nodes + i) & ~(node::kIndex | path::kLast)) |
                            select(last, Ints(path::kLast), Ints(0)));
    store_bytes(to.seen + i, select(last | head, Ints(1), Ints(0)));
    const Packer pack(head & ~last);
    pack.count_from(to.heads + heads, i);
    heads += pack.count();
  }
  return heads;
}

}  // namespace
}  // namespace edgefold
