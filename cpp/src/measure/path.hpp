// A contour's points, and runs of them.
#pragma once

#include <cstdint>

#include "measure/geometry.hpp"
#include "measure/robust.hpp"

namespace edgefold::measure {

// On a closed path, places past the end wrap round, as do those up to a lap before the start.
struct Run {
  int first, end;

  int size() const { return end - first; }
  int middle() const { return first + size() / 2; }
};

struct Path {
  const Points& all;            // of the image
  const std::int32_t* indices;  // into those
  int size;
  bool closed;

  std::int32_t index(int place) const {
    return indices[place >= 0 && place < size ? place : (place + size) % size];
  }
  const Point& operator[](int place) const { return all[index(place)]; }
  template <class Wanted>
  Points points(Run run, Wanted is_wanted) const {
    Points some;
    some.reserve(run.size());
    for (int place = run.first; place < run.end; ++place)
      if (is_wanted((*this)[place])) some.push_back((*this)[place]);
    return some;
  }
  Points points(Run run) const {
    return points(run, [](const Point&) { return true; });
  }
};

// How far noise alone may put these points from their shape.
inline double tolerance_of(const Points& points) {
  constexpr double kLeast = 0.2;  // px
  return std::max({kLeast, 3 * typical(points, &Point::std), 0.6 * typical(points, &Point::stair)});
}

// The most points that a burr may take out of a shape that has `count` others.
inline constexpr int kLongestBurr = 24;
inline int longest_burr(std::size_t count) {
  return static_cast<int>(std::min<std::size_t>(kLongestBurr, 6 + count / 2));
}

}  // namespace edgefold::measure
