// The kernels that link an octave's points and refine each by its neighbours, and their data.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/compiler.hpp"

namespace edgefold {

// Points wait in main memory from their fits to their chains, and are then read out of order, so
// each is half a cache line. edges/chains/point_format.simd.hpp has the 16-bit formats.
struct Point {
  static constexpr int kFractionBits = 15;

  std::int32_t x, y;  // in the tile's octave. Fixed point is equally precise in any tile.
  float direction, width, contrast;
  std::uint16_t position_std, misfit;  // the second is the residual over the contrast
  std::int16_t curvature;
  std::uint16_t curvature_std;
  std::int16_t direction_slope, shift_slope;  // per unit of curvature; the first is odd if steep
};

// All that linking and selection read of a point, in one word. Lowest is its heading: the
// direction, to the nearest 32nd of a turn. These are the other parts' lowest bits.
namespace key {
inline constexpr int kSteep = 5;
inline constexpr int kColumn = 6;  // in its block, plus kOffset
inline constexpr int kRow = 16;

inline constexpr int kStrength = 25;  // 0 if weak; else kStrong times the share of the thresholds
inline constexpr int kMoved = 31;     // 1 if its pixel is no longer its peak's

inline constexpr int kTurn = 1 << kSteep, kOffset = 2, kStrong = 7;
}  // namespace key

// Pixels to points. An entry is 0, or a point's index + 1 above its key's heading and steepness.
struct PointMap {
  static constexpr int kTagBits = key::kColumn;
  static constexpr int kMostPoints = (1 << (31 - kTagBits)) - 32;
  static constexpr int kReach = 2;  // px from a point to the farthest that it may link to

  const std::int32_t* entries;
  int stride;
  const Point* points;  // linking fetches them from memory for the steps that follow
};

// Where points go in a map.
struct Placing {
  std::int32_t* pixel;
  std::int32_t* entry;
};

// Peaks keep apart, all but one in a million, so only a point that has moved looks for rivals.
struct Moves {
  std::int32_t* still;  // for each point, its pixel, or 0 if it has moved
  std::int32_t* moved;  // the places of those that have
  int placed = 0, count = 0;
};

// The part of a block that a map wants, in the block's pixels, and the map's index of its (0, 0).
struct MapWindow {
  int top, bottom, left, right;  // the second of each is just outside
  int origin, stride;
};

// A point without a neighbour links to itself.
struct Links {
  std::int32_t* next;
  std::int32_t* previous;
};

// Chains, one after another, as the indices of their points with these flags.
namespace path {
inline constexpr std::int32_t kLast = INT32_MIN;  // of its chain
inline constexpr std::int32_t kSilent = 1 << 30;  // it only guides its neighbours
inline constexpr std::int32_t kIndex = kSilent - 1;
// Before a path go this many entries that are all flags, and as many after it.
inline constexpr int kPadding = 80;
}  // namespace path

// Points that are not yet in a path have their key's strength in the place of kSilent.
namespace node {
inline constexpr std::int32_t kIndex = (1 << key::kStrength) - 1;
}

// How a block's chains are to be walked.
struct Nodes {
  // Each point's key, which becomes the next point, its own strength and path::kLast.
  std::int32_t* nodes;
  std::uint8_t* seen;   // 0 for each point that has two neighbours; else 1
  std::int32_t* heads;  // the first points of chains with two or more
};

// A coarse point in the fine octave's pixels and values, with what fine points are compared with.
struct SoftPoint {
  std::int32_t x, y;  // as in a Point
  float direction, blur, contrast, position_std;
  float fits_badly, yields;  // 0 or 1
};

// For each coarse pixel, the index of the soft point across the edge from it, or -1.
struct Owners {
  const std::int32_t* map;
  int stride, rows, columns;
  int top, left;  // of the map, in fine pixels
  const SoftPoint* points;
};

// What a path's points say of the soft ones on their edges.
struct Meetings {
  std::int32_t* overruled;      // soft points, with repeats
  std::int32_t *place, *owner;  // in the path, of a point that may repeat this soft one
  int overruled_count = 0, count = 0;
};

// From an octave's normalised values and pixels to the image's.
struct Units {
  double left, top;  // of the tile's pixel (0, 0)
  float scale, value;
  float sharp_variance;  // the squared width of an edge without blur
};

// Points nearer than this many px have none missing between them.
inline constexpr float kTouching = 2;

struct OrientedPoints {
  const double *x, *y;
  const float *direction, *blur;
  std::int32_t count;
  int scale;  // the option that they were found with
};

struct EdgeColumns {
  double *x, *y;
  float *direction, *blur, *contrast, *curvature, *residual, *position_std;
};

// These read up to path::kPadding elements either side of a chain or a path. All but finish() write
// up to a vector beyond what they count.
struct ChainKernels {
  // Takes a block's keys, whose points are numbered from `first`. Adds those in the window to both.
  void (*place)(const std::int32_t* keys, int first, int count, const MapWindow& window,
                Placing placing, Moves& moves);
  // Each point's choice of neighbours, with the bright side on the left. Choices may be one-sided.
  // The points are numbered from `first`, and `choices` starts there.
  void (*link)(const PointMap& map, Placing placed, int first, int count, Links choices);
  // The same for lines, which run both ways. A heading's top bit is then the line's polarity.
  void (*link_lines)(const PointMap& map, Placing placed, int first, int count, Links choices);
  // Reads chains back from finished points: one goes on while the next point touches, is ahead and
  // faces a like way. Lists the index after each, and returns how many. It reads only the points.
  int (*find_chain_ends)(const OrientedPoints& points, std::int32_t* ends);
  // Keeps the choices that are mutual. Here all tables but the heads start at point 0. Returns the
  // number of heads.
  int (*make_nodes)(Links choices, int first, int count, Nodes nodes);
  // Sets `seed` to 1 for the points of a run that stands by itself, and 0 for the rest; see
  // tuning::kRunStrength. `chains` are points with their nodes' flags. Lists the seeds where a
  // chain goes on without one, and returns how many.
  int (*find_seeds)(const std::int32_t* chains, int count, std::int32_t* seed, std::int32_t* gaps);
  // Writes the points whose `kept` is 1 as a path, and returns how many.
  int (*copy_kept)(const std::int32_t* chains, const std::int32_t* kept, int count,
                   std::int32_t* path);
  // Each list needs room for the whole path.
  void (*meet)(const Point* points, const std::int32_t* path, int count, const Owners& owners,
               Meetings& meetings);
  // Refines each point of a path by its chain, and writes those that are not silent: `spoken` in
  // all.
  void (*finish)(const Point* points, const std::int32_t* path, int count, int spoken,
                 const Units& units, EdgeColumns edges);
};

}  // namespace edgefold
