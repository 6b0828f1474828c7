// Each point's neighbours along its edge, from a map of the pixels around it.
#pragma once

#include "kernels/chain_kernels.hpp"
#include "kernels/vector/packer.hpp"
#include "kernels/vector/shorts.hpp"
#include "kernels/vector/sideways.hpp"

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
  Ints place = indices_from(0);
#pragma GCC unroll 2
  for (int i = 0; i < count; i += kLanes, place += kLanes) {
    const Ints bits = load(keys + i);
    const Packer pack(to_mask((((bits - low) | (high - bits)) & kBorrows) == 0));
    pack(places + listed, place);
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
    pack(moves.moved + moves.count, indices_from(at));
    moves.count += pack.count();
  }
  moves.placed += inside;
  result = moves;
}

// The way forward is (sin, cos) of the direction. A diagonal is within 17 degrees of one.
struct Heading {
  Mask leftward, upward, level, diagonal;

  EDGEFOLD_INLINE explicit Heading(Ints entry)
      : leftward(to_mask((entry & kTurn / 2) != 0)),
        upward(to_mask(((entry + kTurn / 4) & kTurn / 2) != 0)),
        level(to_mask(((entry + kTurn / 8) & kTurn / 4) != 0)),
        diagonal(to_mask(((entry - 3) & (kTurn / 4 - 1)) < 3)) {}
};

// `entry` if it is a point that turns from `own` by no more than `sharpest`; else `choice`.
EDGEFOLD_INLINE Ints consider(Ints entry, Ints own, int sharpest, Ints choice) {
  const Ints turn = (entry - (own - sharpest)) & (kTurn - 1);
  return xsimd::select((entry != 0) & (turn <= 2 * sharpest), entry, choice);
}

// Points that found no neighbour one way.
struct Ends {
  static constexpr int kMost = 256;
  std::int32_t place[kMost + kLanes], pixel[kMost + kLanes], entry[kMost + kLanes];
  int count = 0;

  EDGEFOLD_INLINE void add(Mask which, Ints places, Ints pixels, Ints entries) {
    const Packer pack(which);
    pack(place + count, places), pack(pixel + count, pixels), pack(entry + count, entries);
    count += pack.count();
  }

  // Where a diagonal edge changes its scan axis it can lose a point, which is stepped over.
  void leap(const PointMap& map, int way, std::int32_t* choices) {
    constexpr int kSharpestLeap = kTurn / 10;
    for (int i = 0; i < count; i += kLanes) {
      const Mask real = first_lanes(count - i);
      const Ints own = load(entry + i), at = select(real, load(pixel + i), Ints(pixel[0]));
      const Heading heading(own);
      const Ints x = select(heading.leftward, Ints(-way), Ints(way)),
                 y = select(heading.upward, Ints(-way * map.stride), Ints(way * map.stride));
      Ints choice = own;
      for (const Ints& step : {x + y, y, x})
        choice = consider(gather(map.entries, at + x + y + step), own, kSharpestLeap, choice);
      store(entry + i, index_of(choice));
    }
    for (int i = 0; i < count; ++i) choices[place[i]] = entry[i];
    count = 0;
  }
};

void link(const PointMap& shared, Placing placed, int first, int count, Links choices) {
  constexpr int kSharpestTurn = kTurn / 6;  // 56 degrees from one point to the next
  const PointMap map = shared;
  Ends ends, starts;
  for (int i = 0; i < count; i += kLanes) {
    const Mask real = first_lanes(count - i);
    const Ints pixel = select(real, load(placed.pixel + i), Ints(placed.pixel[0]));
    const Indices at(pixel);
    for (int k = 0; map.points && k < kLanes; k += 2)
      __builtin_prefetch(map.points + first + i + k, 0, 2);
    Floats rows[3][4];  // the entries around each point, as their bits
    gather_four<3>(reinterpret_cast<const float*>(map.entries) - map.stride - 1, at.of, rows[0],
                   map.stride);
    const Ints own = load(placed.entry + i);
    const Mask mapped = real & to_mask(as_ints(rows[1][1]) == own);

    // Mirrored and transposed so that forward is [1][2], and it leans toward [2][1].
    const Heading heading(own);
    const auto exchange = [](Mask where, Floats& a, Floats& b) {
      const Floats old = a;
      a = select(where, b, a), b = select(where, old, b);
    };
    for (int k = 0; k < 3; ++k) exchange(heading.leftward, rows[k][0], rows[k][2]);
    for (int k = 0; k < 3; ++k) exchange(heading.upward, rows[0][k], rows[2][k]);
    exchange(~heading.level, rows[0][1], rows[1][0]);
    exchange(~heading.level, rows[0][2], rows[2][0]);
    exchange(~heading.level, rows[1][2], rows[2][1]);

    static constexpr int kNearestLast[][2] = {{0, 2}, {2, 2}, {2, 1}, {1, 2}};
    Ints next = own, previous = own;
#pragma GCC unroll 4
    for (const auto& [y, x] : kNearestLast) {
      next = consider(as_ints(rows[y][x]), own, kSharpestTurn, next);
      previous = consider(as_ints(rows[2 - y][2 - x]), own, kSharpestTurn, previous);
    }
    store(choices.next + i, select(mapped, index_of(next), indices_from(first + i)));
    store(choices.previous + i, select(mapped, index_of(previous), indices_from(first + i)));

    ends.add(mapped & heading.diagonal & to_mask(next == own), indices_from(i), pixel, own);
    starts.add(mapped & heading.diagonal & to_mask(previous == own), indices_from(i), pixel, own);
    if ((i + kLanes) % Ends::kMost == 0 || i + kLanes >= count) {
      ends.leap(map, 1, choices.next);
      starts.leap(map, -1, choices.previous);
    }
  }
}

EDGEFOLD_INLINE Ints if_mutual(const std::int32_t* choices, const std::int32_t* returns, int i) {
  return xsimd::select(gather(returns, choices + i) == indices_from(i), load(choices + i),
                       indices_from(i));
}

// Reads a vector of points, and one more.
EDGEFOLD_INLINE Mask leads_to_next(const double* x, const double* y, const float* direction) {
  constexpr float kLongestStep = 2, kSharpestTurn = 1;  // px, radians
  float steps[2][kLanes];
#pragma GCC unroll 1
  for (int lane = 0; lane < kLanes; ++lane) {
    steps[0][lane] = static_cast<float>(x[lane + 1] - x[lane]),
    steps[1][lane] = static_cast<float>(y[lane + 1] - y[lane]);
  }
  const Floats dx = load(steps[0]), dy = load(steps[1]), own = load(direction),
               other = load(direction + 1);
  const Normal normal(own);
  const Floats ahead = dy * normal.x - dx * normal.y, square = dx * dx + dy * dy;
  return (square < kLongestStep * kLongestStep) & (ahead * abs(ahead) > 0.25f * square) &
         (abs(least_turn(other - own)) < kSharpestTurn) & (abs(own) < 3.2f) & (abs(other) < 3.2f);
}

int link_in_order(const OrientedPoints& points, Links links, std::int32_t* loose) {
  const int count = points.count;
  int i = 0, listed = 0;
  for (; i + kLanes < count; i += kLanes) {
    const Mask leads = leads_to_next(points.x + i, points.y + i, points.direction + i);
    store(links.next + i, indices_from(i) + select(leads, Ints(1), Ints(0)));
  }
  double x[kLanes + 1] = {}, y[kLanes + 1] = {};
  float direction[kLanes + 1] = {};
  for (int k = 0; i + k < count; ++k)
    x[k] = points.x[i + k], y[k] = points.y[i + k], direction[k] = points.direction[i + k];
  store(links.next + i,
        indices_from(i) +
            select(first_lanes(count - 1 - i) & leads_to_next(x, y, direction), Ints(1), Ints(0)));

  links.previous[0] = 0;
  for (i = 0; i < count; i += kLanes)
    store(links.previous + i + 1, 2 * indices_from(i) + 1 - load(links.next + i));
  for (i = 0; i < count; i += kLanes) {
    const Packer pack(
        to_mask((load(links.next + i) - load(links.previous + i) < 2) & (indices_from(i) < count)));
    pack(loose + listed, indices_from(i));
    listed += pack.count();
  }
  return listed;
}

int list_unlinked(const std::int32_t* links, int count, std::int32_t* points) {
  int listed = 0;
  for (int i = 0; i < count; i += kLanes) {
    const Packer pack(to_mask((load(links + i) == indices_from(i)) & (indices_from(i) < count)));
    pack(points + listed, indices_from(i));
    listed += pack.count();
  }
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
    pack(to.heads + heads, self);
    heads += pack.count();
  }
  return heads;
}

}  // namespace
}  // namespace edgefold
