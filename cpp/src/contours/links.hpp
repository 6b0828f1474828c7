// The plain links between points: those in order already, and those in touching pixels.
#pragma once

#include "base/buffer.hpp"
#include "contours/contours.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {

class ContourLinks {
 public:
  // Links the points that follow each other, as most from the detector do. The rest are loose.
  explicit ContourLinks(const OrientedPoints& points);

  // Loose points that choose each other, as the detector links them.
  void link_touching(int threads);

  // A point that shares a pixel, or was stepped over, is left alone by that. This undoes the links
  // around such points, so that cross_gaps() can do better.
  void free_neighbours_of_strays();

  Links links() const { return {links_.data(), links_.data() + points_.count + kMaxLanes}; }

 private:
  struct Placed {
    std::int32_t index;
    std::int32_t column_and_heading;  // as in a key
  };
  struct Scratch {
    std::vector<std::int32_t> map;  // all 0 between uses
    Buffer<std::int32_t> memory;
  };

  void sort_by_row(const std::int32_t* loose);
  int start_of(int row) const { return row_starts_[std::clamp(row, 0, height_)]; }
  void link_band(int top, Scratch& scratch, Links choices) const;

  const OrientedPoints& points_;
  int loose_ = 0;
  int width_ = 0, height_ = 0;  // of the loose points' bounding box
  std::vector<std::int32_t> row_starts_;
  Buffer<Placed> by_row_;
  Buffer<std::int32_t> links_;
};

// The points that `links`, next or previous, takes nowhere.
std::vector<std::int32_t> unlinked(const std::int32_t* links, std::int32_t count);

}  // namespace edgefold
