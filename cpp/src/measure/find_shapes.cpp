#include "measure/find_shapes.hpp"

#include <algorithm>
#include <cmath>

#include "base/threads.hpp"
#include "contours/of_edges.hpp"
#include "measure/curves.hpp"
#include "measure/fit_results.hpp"
#include "measure/sides.hpp"

namespace edgefold::measure {
namespace {

constexpr double kLeastSine = 0.1;  // sides that are nearer to parallel have no corner to speak of
// A side stops short of a right angle by up to this many px, and by up to twice that at others.
constexpr double kRounding = 5, kRoundingPerBlur = 3;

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
  const double reach = (kRounding * edges.pixel_size + kRoundingPerBlur * median(blurs)) /
                       std::max(std::abs(sine), 0.5);
  ef::Position &a_end = nearer_end(*a, corner), &b_end = nearer_end(*b, corner);
  if (gap(corner, a_end) <= reach && gap(corner, b_end) <= reach) a_end = b_end = corner;
}

// Those long enough to hold a shape, longest first.
std::vector<Path> paths_of(const Contours& contours, const Points& points) {
  std::vector<Path> paths;
  std::vector<std::size_t> order;
  const auto size_of = [&](std::size_t k) {
    return static_cast<int>(contours.offsets[k + 1] - contours.offsets[k]);
  };
  for (std::size_t k = 0; k < contours.closed.size(); ++k)
    if (size_of(k) >= kFewestPoints) order.push_back(k);
  std::stable_sort(order.begin(), order.end(),
                   [&](auto a, auto b) { return size_of(a) > size_of(b); });
  for (const std::size_t k : order)
    paths.push_back(
        {points, &contours.order[contours.offsets[k]], size_of(k), contours.closed[k] != 0});
  return paths;
}

// For each path, its shapes with the places where they start.
using Listing = std::vector<std::vector<std::pair<int, ef::Shape>>>;

Listing list_curves(const std::vector<Path>& paths, const ScaledPoints& scaled, int threads) {
  std::vector<std::uint8_t> taken(scaled.points.size());
  std::vector<std::vector<Arc>> found(paths.size());
  parallel_for(paths.size(), threads, [&](Index k, int) { found[k] = find_arcs(paths[k], taken); });
  std::vector<PathArc> arcs;
  for (std::size_t k = 0; k < paths.size(); ++k)
    for (const Arc& arc : found[k]) arcs.push_back({arc, &paths[k]});

  const std::vector<Curve> curves = join_arcs(std::move(arcs));
  std::vector<std::optional<ef::Shape>> shapes(curves.size());
  parallel_for(curves.size(), threads,
               [&](Index k, int) { shapes[k] = shape_of(curves[k], scaled.unit); });
  Listing listing(paths.size());
  for (std::size_t k = 0; k < curves.size(); ++k) {
    const PathArc& longest = curves[k][0];
    if (shapes[k])
      listing[longest.path - paths.data()].emplace_back(longest.run.first, std::move(*shapes[k]));
  }
  return listing;
}

}  // namespace

std::vector<ef::Shape> find_shapes(const ef::Edges& edges, int threads) {
  const ScaledPoints scaled = points_to_fit(edges);
  const Contours contours = trace_contours(edges, threads);
  const std::vector<Path> paths = paths_of(contours, scaled.points);
  Listing listing = list_curves(paths, scaled, thread_count(threads));

  std::vector<std::uint8_t> taken(scaled.points.size());
  for (const auto& some : listing)
    for (const auto& [place, shape] : some)
      for (const std::int32_t i : shape.indices) taken[i] = true;
  parallel_for(paths.size(), thread_count(threads), [&](Index k, int) {
    auto& some = listing[k];
    for (const Run run : find_sides(paths[k], taken)) {
      const ScaledPoints side{paths[k].points(run), scaled.unit};

      const auto line = fit<Line>(side.points);
      if (!line) continue;
      ef::Shape& shape = some.emplace_back(run.first, ef::Shape{result_of(*line, side), {}}).second;
      for (int i = run.first; i < run.end; ++i) shape.indices.push_back(paths[k].index(i));
    }
    std::sort(some.begin(), some.end(), [](auto& a, auto& b) { return a.first < b.first; });
    for (std::size_t j = paths[k].closed ? 0 : 1; j < some.size(); ++j)
      join((j > 0 ? some[j - 1] : some.back()).second, some[j].second, edges);
  });

  std::vector<ef::Shape> shapes;
  for (auto& some : listing)
    for (auto& [place, shape] : some) shapes.push_back(std::move(shape));
  return shapes;
}

}  // namespace edgefold::measure
