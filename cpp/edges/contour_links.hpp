// The links between points, from those that are plain to those that cross a gap.
#pragma once

#include "edges/contours.hpp"
#include "image/buffer.hpp"
#include "kernels/chain_kernels.hpp"

namespace edgefold {

// Points are numbered by their rank when sorted by row.
class ContourLinks {
 public:
  explicit ContourLinks(const OrientedPoints& points);

  // Points in touching pixels that choose each other, as the detector links them.
  void link_touching(int threads);

  // A point that shares a pixel, or was stepped over, is left alone by that. This undoes the links
  // around such points, so that join_ends() can do better.
  void free_neighbours_of_strays();

  // Joins each loose end to a loose start ahead of it, nearest pairs first.
  void join_ends(int threads);

  // The points that `links`, next or previous, takes nowhere.
  std::vector<std::int32_t> unlinked(const std::vector<std::int32_t>& links) const;

  // A point without a neighbour links to itself.
  std::vector<std::int32_t> next, previous;
  std::vector<std::int32_t> original;  // the caller's index of each point

 private:
  struct End;
  End end_at(std::int32_t i) const;
  void link_band(int top, std::vector<std::int32_t>& map, Buffer<std::int32_t>& scratch,
                 Links choices) const;

  const OrientedPoints& points_;
  double left_ = 0, top_ = 0;  // of the points' bounding box, whose pixels the table counts
  int width_ = 0, height_ = 0;
  std::vector<std::int32_t> row_starts_;
  struct Placed {
    std::int32_t column, row;
    float dx, dy, direction;
  };
  std::vector<Placed> table_;
};

}  // namespace edgefold
