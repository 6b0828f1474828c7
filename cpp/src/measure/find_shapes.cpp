#include "measure/find_shapes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/threads.hpp"
#include "contours/of_edges.hpp"
#include "measure/fit.hpp"
#include "measure/outline.hpp"
#include "measure/points.hpp"

namespace edgefold::measure {
namespace {

constexpr double kFullTurn = 2 * kHalfTurn;

constexpr double kLeastSine = 0.1;  // sides that are nearer to parallel have no corner to speak of
// A side stops short of a right angle by up to this many px, and by up to twice that at others.
constexpr double kRounding = 5, kRoundingPerBlur = 3;

// Sets the arc that the inliers cover. `points` are in path order.
void measure_arc(const ef::Edges& points, const ef::Fit& fit, double major, double minor,
                 double angle, ef::Shape& shape) {
  const double dx = std::cos(angle), dy = -std::sin(angle);
  std::optional<double> anomaly;
  double least = HUGE_VAL, most = -HUGE_VAL;
  for (std::size_t i = 0; i < points.points.size(); ++i) {
    if (!fit.inliers[i]) continue;
    const double x = points.points[i].x - fit.x, y = points.points[i].y - fit.y;
    const double wrapped = std::atan2((y * dx - x * dy) / minor, (x * dx + y * dy) / major);
    anomaly = anomaly ? *anomaly + std::remainder(wrapped - *anomaly, kFullTurn) : wrapped;
    least = std::min(least, *anomaly), most = std::max(most, *anomaly);
  }
  shape.arc_start = least, shape.arc_sweep = std::min(most - least, kFullTurn);
}

ef::Edges points_of(const ef::Shape& shape, const ef::Edges& edges) {
  return selection(edges, shape.indices.data(), shape.indices.data() + shape.indices.size());
}

void fit_as(Kind kind, bool is_loop, const ef::Edges& edges, ef::Shape& shape) {
  const ef::Edges points = points_of(shape, edges);
  if (kind == Kind::line) {
    shape.fit = ef::fit_line(points);
  } else if (kind == Kind::circle) {
    const auto& fit = shape.fit.emplace<ef::CircleFit>(ef::fit_circle(points));
    measure_arc(points, fit, fit.radius, fit.radius, 0, shape);
  } else {
    const auto& fit = shape.fit.emplace<ef::EllipseFit>(ef::fit_ellipse(points));
    measure_arc(points, fit, fit.major, fit.minor, fit.angle, shape);
  }
  if (is_loop) shape.arc_start = 0, shape.arc_sweep = kFullTurn;
}

double gap(ef::Position a, ef::Position b) { return std::hypot(a.x - b.x, a.y - b.y); }

ef::Position& nearer_end(ef::LineFit& line, ef::Position to) {
  return gap(to, line.start) < gap(to, line.end) ? line.start : line.end;
}

// Extends two sides to their corner, which blur has rounded off.
void join(ef::Shape& one, ef::Shape& other, const ef::Edges& edges) {
  auto *const a = std::get_if<ef::LineFit>(&one.fit), *const b =
                                                          std::get_if<ef::LineFit>(&other.fit);
  if (!a || !b) return;
  const double sine = std::sin(b->angle - a->angle);
  if (std::abs(sine) < kLeastSine) return;
  const double along =
      ((b->x - a->x) * std::sin(b->angle) + (b->y - a->y) * std::cos(b->angle)) / sine;
  const ef::Position corner{a->x + along * std::cos(a->angle), a->y - along * std::sin(a->angle)};

  std::vector<double> blurs;
  for (const std::int32_t i : one.indices) blurs.push_back(edges.points[i].blur);
  const double reach =
      (kRounding + kRoundingPerBlur * median(blurs)) / std::max(std::abs(sine), 0.5);
  ef::Position &a_end = nearer_end(*a, corner), &b_end = nearer_end(*b, corner);
  if (gap(corner, a_end) <= reach && gap(corner, b_end) <= reach) a_end = b_end = corner;
}

// `path` is the indices of one contour's points.
std::vector<ef::Shape> shapes_along(const std::int32_t* path, std::size_t size, bool closed,
                                    const ef::Edges& edges) {
  std::vector<ef::Shape> shapes;
  const Points points = points_to_fit(selection(edges, path, path + size));
  for (const Piece& piece : split_outline(points, closed)) {
    ef::Shape& shape = shapes.emplace_back();
    for (std::size_t i = 0; i < piece.count; ++i)
      shape.indices.push_back(path[(piece.first + i) % size]);
    fit_as(piece.kind, closed && piece.count == size, edges, shape);
  }
  for (std::size_t k = closed ? 0 : 1; k < shapes.size(); ++k)
    join(k > 0 ? shapes[k - 1] : shapes.back(), shapes[k], edges);
  return shapes;
}

}  // namespace

std::vector<ef::Shape> find_shapes(const ef::Edges& edges, int threads) {
  const Contours contours = trace_contours(edges, threads);
  const auto size_of = [&](std::size_t k) { return contours.offsets[k + 1] - contours.offsets[k]; };
  std::vector<std::size_t> longest_first(contours.closed.size());
  std::iota(longest_first.begin(), longest_first.end(), 0);
  std::stable_sort(longest_first.begin(), longest_first.end(),
                   [&](std::size_t a, std::size_t b) { return size_of(a) > size_of(b); });

  std::vector<std::vector<ef::Shape>> found(longest_first.size());
  parallel_for(found.size(), thread_count(threads), [&](Index place, int) {
    const std::size_t k = longest_first[place];
    found[place] = shapes_along(contours.order.data() + contours.offsets[k], size_of(k),
                                contours.closed[k], edges);
  });
  std::vector<ef::Shape> shapes;
  for (auto& some : found) std::move(some.begin(), some.end(), std::back_inserter(shapes));
  return shapes;
}

}  // namespace edgefold::measure
