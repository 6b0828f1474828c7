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

// The run about the middle of `run` whose points are `on` a shape. It goes over burrs, but not over
// points that are `taken`.
template <class On>
Run regrown(const Path& path, const std::vector<std::uint8_t>& taken, Run run, On on) {
  const int middle = run.middle(), longest_burr = std::min(24, 6 + run.size() / 2);
  const auto last_towards = [&](int step, int limit) {
    int last = middle, streak = 0;
    for (int i = middle; i != limit && !taken[path.index(i)]; i += step) {
      streak = on(path[i]) ? streak + 1 : 0;
      if (streak > 8 || streak > std::abs(i - middle)) last = i;
      if (std::abs(i - last) > longest_burr + streak) break;
    }
    return last;
  };
  const int first = last_towards(-1, path.closed ? middle - path.size : -1);
  const int end = last_towards(1, path.closed ? first + path.size : path.size) + 1;
  const int laps = first < 0 ? path.size : first >= path.size ? -path.size : 0;
  return {first + laps, end + laps};
}

}  // namespace edgefold::measure
