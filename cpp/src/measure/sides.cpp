#include "measure/sides.hpp"

#include <tuple>

#include "base/threads.hpp"
#include "measure/fit_results.hpp"
#include "segments/segments.hpp"

namespace edgefold::measure {
namespace {

constexpr double kShortestSide = 16, kShortestPiece = 6;  // px; a piece may lie beyond a burr

struct Place {
  int path = INT32_MAX, along = 0;  // the first for a point that is on no path
  bool operator<(const Place& other) const {
    return std::tie(path, along) < std::tie(other.path, other.along);
  }
};

struct Side {
  std::vector<std::int32_t> indices;  // in order; none once it is part of another
  Place first, last;
  // As its segments have them, unless a curve took the points there.
  std::optional<Point> start, end;
};

Points points_of(const Side& side, const Points& all) {
  Points some;
  some.reserve(side.indices.size());
  for (const std::int32_t i : side.indices) some.push_back(all[i]);
  return some;
}

// In the order of their first points along the paths.
std::vector<Side> untaken_segments(const ef::Edges& edges, const std::vector<Path>& paths,
                                   const std::vector<std::uint8_t>& taken, int threads) {
  std::vector<Place> places(taken.size());
  for (std::size_t k = 0; k < paths.size(); ++k)
    for (int along = 0; along < paths[k].size; ++along)
      places[paths[k].index(along)] = {static_cast<int>(k), along};

  const segments::Segments found = segments::find_segments(edges, kShortestPiece, threads);
  const double unit = edges.pixel_size;
  std::vector<Side> sides;
  for (std::size_t k = 0; k < found.segments.size(); ++k) {
    const auto first = found.indices.begin() + found.offsets[k],
               end = found.indices.begin() + found.offsets[k + 1];
    Side side;
    std::copy_if(first, end, std::back_inserter(side.indices), [&](auto i) { return !taken[i]; });
    if (2 * static_cast<std::ptrdiff_t>(side.indices.size()) <= end - first) continue;  // a chord
    const ef::Segment& s = found.segments[k];
    if (!taken[*first]) side.start = Point{s.x0 / unit, s.y0 / unit};
    if (!taken[end[-1]]) side.end = Point{s.x1 / unit, s.y1 / unit};
    side.first = places[side.indices.front()], side.last = places[side.indices.back()];
    sides.push_back(std::move(side));
  }
  std::stable_sort(sides.begin(), sides.end(), [](auto& a, auto& b) { return a.first < b.first; });
  return sides;
}

// Whether `next` goes straight on from `side`.
bool continues(const Points& side, const Points& next) {
  const Points& longer = side.size() > next.size() ? side : next;
  const Points& shorter = side.size() > next.size() ? next : side;
  const auto line = Line::through(longer);
  if (!line || std::abs(turn_between(side[side.size() / 2], next[next.size() / 2])) > 0.5)
    return false;
  const double tolerance = std::max(tolerance_of(longer), 2.5 * rms_from(*line, longer));
  const auto is_on = [&](const Point& p) { return std::abs(line->foot(p).distance) < tolerance; };
  return std::count_if(shorter.begin(), shorter.end(), is_on) > 0.6 * shorter.size();
}

// Joins the sides that are in line on one path, with no more than a burr between them.
void bridge_burrs(std::vector<Side>& sides, const std::vector<Path>& paths, const Points& all) {
  for (std::size_t first = 0, end = 0; first < sides.size(); first = end) {
    const int number = sides[first].first.path;
    if (number == Place{}.path) break;
    while (end < sides.size() && sides[end].first.path == number) ++end;
    stop_if_interrupted();
    const Path& path = paths[number];
    for (std::size_t k = first; k < end; ++k) {
      Side& side = sides[k];
      for (std::size_t j = k + 1; j < (path.closed ? k + end - first : end); ++j) {
        if (side.indices.empty() || side.last.path != number) break;
        Side& next = sides[j < end ? j : j - end + first];
        if (next.indices.empty()) continue;
        const int steps = (next.first.along - side.last.along + path.size) % path.size;
        if (steps > kLongestBurr) break;
        if (steps > longest_burr(side.indices.size() + next.indices.size())) continue;
        if (!continues(points_of(side, all), points_of(next, all))) continue;
        for (int step = 1; step < steps; ++step)
          side.indices.push_back(path.index(side.last.along + step));
        side.indices.insert(side.indices.end(), next.indices.begin(), next.indices.end());
        side.last = next.last, side.end = next.end, next.indices.clear();
      }
    }
  }
}

// The sagitta of a parabola through the middle of the inliers, scaled to their whole length.
double bow(const Points& points, const Fit<Line>& line, double length) {
  NormalEquations<3> equations;
  for (std::size_t i = points.size() / 8; i < points.size() - points.size() / 8; ++i) {
    const Foot f = line.shape.foot(points[i]);
    const double t = 2 * f.u / length;
    if (line.inliers[i]) equations.add({1, t, t * t}, f.distance);
  }
  const auto parabola = equations.solution();
  return parabola ? std::abs((*parabola)[2]) : HUGE_VAL;
}

std::optional<ef::LineFit> line_of(const Side& side, const ScaledPoints& all) {
  if (side.indices.empty()) return {};
  const Point start = side.start.value_or(all.points[side.indices.front()]);
  const Point end = side.end.value_or(all.points[side.indices.back()]);
  const double length = gap(all.points[side.indices.front()], all.points[side.indices.back()]);
  if (length < kShortestSide) return {};
  const ScaledPoints scaled{points_of(side, all.points), all.unit};
  const auto found = fit<Line>(scaled.points);
  const double noise = tolerance_of(scaled.points);
  if (!found || found->rms > std::clamp(noise / 2, 0.005 * length, 0.01 * length) ||
      bow(scaled.points, *found, length) > std::clamp(noise, 0.002 * length, 0.01 * length))
    return {};

  ef::LineFit line = result_of(*found, scaled);
  const auto on_line = [&](const Point& p) {
    const Foot f = found->shape.foot(p);
    return ef::Position{all.unit * (p.x - f.distance * f.nx), all.unit * (p.y - f.distance * f.ny)};
  };
  line.start = on_line(start), line.end = on_line(end);
  if ((end.x - start.x) * std::cos(line.angle) < (end.y - start.y) * std::sin(line.angle))
    std::swap(line.start, line.end);
  return line;
}

}  // namespace

std::vector<Listed> find_sides(const ef::Edges& edges, const ScaledPoints& scaled,
                               const std::vector<Path>& paths,
                               const std::vector<std::uint8_t>& taken, int threads) {
  std::vector<Side> sides = untaken_segments(edges, paths, taken, threads);
  bridge_burrs(sides, paths, scaled.points);
  std::vector<std::optional<ef::LineFit>> lines(sides.size());
  parallel_for(sides.size(), threads, [&](Index k, int) { lines[k] = line_of(sides[k], scaled); });
  std::vector<Listed> listed;
  for (std::size_t k = 0; k < sides.size(); ++k)
    if (lines[k])
      listed.push_back({sides[k].first.path,
                        sides[k].first.along,
                        {std::move(*lines[k]), std::move(sides[k].indices)}});
  return listed;
}

}  // namespace edgefold::measure
