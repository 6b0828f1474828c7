// A contour is first tried whole. Failing that, its straight sides are taken out, longest first,
// and what lies between them is tried as arcs.
#include "measure/outline.hpp"

#include <algorithm>
#include <cmath>

#include "base/threads.hpp"
#include "measure/fit.hpp"

namespace edgefold::measure {
namespace {

constexpr std::size_t kFewestPoints = 14;
constexpr double kShortestSide = 16;     // px
constexpr double kShortestArc = 30;      // px; any shorter bend is close to some circle
constexpr double kLeastTurn = 1;         // rad; the size of a flatter arc is poorly known
constexpr double kLeastShare = 0.8;      // of a curve's points must be on it
constexpr double kOutOfRound = 0.01;     // of the radius; a 12-gon is out by 0.017
constexpr double kLeastTolerance = 0.2;  // px

constexpr double kMostOutOfRound = 0.04;  // of the radius, however unsure the points are
constexpr double kLeastRadius = 3;        // px; the detector reads tighter curves too small

struct Run {
  std::size_t first, last;  // last is past the end
};

Points points_of(const Points& path, Run run) {
  return {path.begin() + run.first, path.begin() + run.last};
}

double gap(const Point& a, const Point& b) { return std::hypot(a.x - b.x, a.y - b.y); }

double length_of(const Points& path) {
  double length = 0;
  for (std::size_t i = 1; i < path.size(); ++i) length += gap(path[i - 1], path[i]);
  return length;
}

double tolerance_of(const Points& points) {
  return std::max(kLeastTolerance, 3 * median_std(points));
}

template <class Shape>
bool follows(const Shape& shape, const Points& points, double radius) {
  if (radius < kLeastRadius) return false;
  const double tolerance =
      std::clamp(tolerance_of(points), kOutOfRound * radius, kMostOutOfRound * radius);
  const auto on_it = [&](const Point& p) { return std::abs(shape.distance(p)) < tolerance; };
  return std::count_if(points.begin(), points.end(), on_it) >= kLeastShare * points.size();
}

// How far the normal turns, net, between the first inlier and the last.
double turn_of(const Points& points, const std::vector<std::uint8_t>& inliers) {
  double turn = 0;
  const Point* a = nullptr;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!inliers[i]) continue;
    const Point& b = points[i];
    if (a) turn += std::atan2(a->nx * b.ny - a->ny * b.nx, a->nx * b.nx + a->ny * b.ny);
    a = &b;
  }
  return std::abs(turn);
}

std::optional<Kind> round_kind(const Points& points) {
  if (points.size() < kFewestPoints) return {};
  const double turn = turn_of(points, std::vector<std::uint8_t>(points.size(), 1));
  if (turn < kLeastTurn || (turn < 4 && length_of(points) < kShortestArc)) return {};
  const auto circle = fit<Circle>(points, kLeastShare);
  const bool round = circle && follows(circle->shape, points, circle->shape.radius) &&
                     turn_of(points, circle->inliers) >= kLeastTurn &&
                     length_of(points) >= kLeastTurn * circle->shape.radius;
  // Almost any short bend is part of some ellipse, so well over half of one must show.
  if (const auto oval = turn > 4 ? fit<Ellipse>(points, kLeastShare) : std::nullopt) {
    const Ellipse& e = oval->shape;
    const bool distinct = e.major - e.minor > std::max(tolerance_of(points), kOutOfRound * e.major);
    if (distinct && follows(e, points, e.minor) && turn_of(points, oval->inliers) > 4 &&
        (!round || oval->rms < circle->rms / 2))
      return Kind::ellipse;
  }
  return round ? std::optional(Kind::circle) : std::nullopt;
}

// Douglas and Peucker's runs, longest first.
std::vector<Run> chords(const Points& path, double tolerance) {
  std::vector<Run> done, pending{{0, path.size()}};
  while (!pending.empty()) {
    stop_if_interrupted();
    const Run run = pending.back();
    pending.pop_back();
    if (run.last - run.first < kFewestPoints / 2) continue;
    const auto chord = Line::through({path[run.first], path[run.last - 1]});
    std::size_t furthest = 0;
    double most = tolerance;
    for (std::size_t i = run.first + 1; i + 1 < run.last; ++i) {
      const double off = chord ? std::abs(chord->distance(path[i])) : gap(path[i], path[run.first]);
      if (off > most) most = off, furthest = i;
    }
    if (furthest)
      pending.push_back({run.first, furthest + 1}), pending.push_back({furthest, run.last});
    else
      done.push_back(run);
  }
  std::stable_sort(done.begin(), done.end(),
                   [](Run a, Run b) { return a.last - a.first > b.last - b.first; });
  return done;
}

// The sagitta of a parabola through the middle of the points, scaled to their whole length.
double bow(const Points& points, const Fit<Line>& line, double length) {
  NormalEquations<3> equations;
  for (std::size_t i = points.size() / 8; i < points.size() - points.size() / 8; ++i) {
    const double t = 2 * line.shape.along(points[i]) / length;
    if (line.inliers[i]) equations.add({1, t, t * t}, line.shape.distance(points[i]));
  }
  const auto parabola = equations.solution();
  return parabola ? std::abs((*parabola)[2]) : INFINITY;
}

// Grows a chord into the whole side that it is part of, over burrs but not over taken points.
std::optional<Run> grow_side(const Points& path, const std::vector<bool>& taken, Run run) {
  for (int pass = 0; pass < 3; ++pass) {
    const Points points = points_of(path, run);
    const auto line = fit<Line>(points, kLeastShare);
    if (!line) return {};
    const double tolerance = std::max(tolerance_of(points), 3 * line->rms);
    const auto end_from = [&](std::ptrdiff_t i, int step) {
      std::ptrdiff_t end = i, streak = 0;
      const std::ptrdiff_t longest_burr = std::min<std::size_t>(24, 6 + points.size() / 2);
      for (const auto start = i; i >= 0 && i < std::ptrdiff_t(path.size()) && !taken[i];
           i += step) {
        streak = std::abs(line->shape.distance(path[i])) < tolerance ? streak + 1 : 0;
        if (streak > 8 || streak > std::abs(i - start)) end = i;
        if (std::abs(i - end) > longest_burr + streak) break;
      }
      return static_cast<std::size_t>(end);
    };
    const std::size_t middle = (run.first + run.last) / 2;
    run = {end_from(middle, -1), end_from(middle, 1) + 1};
  }
  const Points points = points_of(path, run);
  const double length = gap(points.front(), points.back());
  const auto line = length >= kShortestSide ? fit<Line>(points, kLeastShare) : std::nullopt;
  if (!line || line->rms > std::clamp(tolerance_of(points) / 2, 0.005 * length, 0.01 * length) ||
      bow(points, *line, length) > std::clamp(tolerance_of(points), 0.002 * length, 0.01 * length))
    return {};
  return run;
}

std::vector<Piece> sides_and_arcs(const Points& path, bool closed) {
  const std::size_t size = path.size();
  std::vector<Piece> pieces;
  std::vector<bool> taken(size);
  for (const Run chord : chords(path, 1 + 2 * tolerance_of(path))) {
    if (taken[(chord.first + chord.last) / 2]) continue;
    if (const auto side = grow_side(path, taken, chord)) {
      std::fill(taken.begin() + side->first, taken.begin() + side->last, true);
      pieces.push_back({Kind::line, side->first, side->last - side->first});
    }
  }
  if (pieces.empty()) return pieces;
  for (std::size_t first = 0; first < size; ++first) {
    if (taken[first] || !(first ? taken[first - 1] : !closed || taken.back())) continue;
    Points between;
    for (std::size_t i = first; (closed || i < size) && !taken[i % size]; ++i)
      between.push_back(path[i % size]);
    if (const auto kind = round_kind(between)) pieces.push_back({*kind, first, between.size()});
  }
  std::sort(pieces.begin(), pieces.end(), [](Piece a, Piece b) { return a.first < b.first; });
  return pieces;
}

}  // namespace

std::vector<Piece> split_outline(const Points& path, bool closed) {
  if (path.size() < kFewestPoints) return {};
  if (const auto kind = round_kind(path)) return {{*kind, 0, path.size()}};
  // The point furthest from any other is never in the middle of a side, so a loop is cut there.
  const auto nearer = [&](const Point& a, const Point& b) {
    return gap(a, path[0]) < gap(b, path[0]);
  };
  const std::size_t cut =
      closed ? std::max_element(path.begin(), path.end(), nearer) - path.begin() : 0;
  Points turned = path;
  std::rotate(turned.begin(), turned.begin() + cut, turned.end());
  auto pieces = sides_and_arcs(turned, closed);
  for (Piece& piece : pieces) piece.first = (piece.first + cut) % path.size();
  return pieces;
}

}  // namespace edgefold::measure
