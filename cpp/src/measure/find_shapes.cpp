#include "measure/find_shapes.hpp"

#include <algorithm>

#include "base/threads.hpp"
#include "contours/of_edges.hpp"
#include "measure/curves.hpp"
#include "measure/sides.hpp"

namespace edgefold::measure {
namespace {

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

std::vector<Listed> find_curves(const std::vector<Path>& paths, const ScaledPoints& scaled,
                                int threads) {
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
  std::vector<Listed> listed;
  for (std::size_t k = 0; k < curves.size(); ++k) {
    const PathArc& longest = curves[k][0];
    if (shapes[k])
      listed.push_back({static_cast<int>(longest.path - paths.data()), longest.run.first,
                        std::move(*shapes[k])});
  }
  return listed;
}

// A curve leaves its outliers to the sides, as they may be a flat or a keyway.
std::vector<std::uint8_t> inliers_of(const std::vector<Listed>& curves, std::size_t count) {
  std::vector<std::uint8_t> taken(count);
  for (const auto& [path, place, shape] : curves) {
    const ef::Fit& fit =
        std::visit([](const ef::Fit& any) -> const ef::Fit& { return any; }, shape.fit);
    for (std::size_t k = 0; k < shape.indices.size(); ++k) taken[shape.indices[k]] = fit.inliers[k];
  }
  return taken;
}

}  // namespace

std::vector<ef::Shape> find_shapes(const ef::Edges& edges, int threads) {
  threads = thread_count(threads);
  const ScaledPoints scaled = points_to_fit(edges);
  const Contours contours = trace_contours(edges, threads);
  const std::vector<Path> paths = paths_of(contours, scaled.points);
  std::vector<Listed> listed = find_curves(paths, scaled, threads);
  for (Listed& side :
       find_sides(edges, scaled, paths, inliers_of(listed, edges.points.size()), threads))
    listed.push_back(std::move(side));

  std::stable_sort(listed.begin(), listed.end(), [](const Listed& a, const Listed& b) {
    return std::pair(a.path, a.place) < std::pair(b.path, b.place);
  });
  std::vector<ef::Shape> shapes;
  for (Listed& one : listed) shapes.push_back(std::move(one.shape));
  return shapes;
}

}  // namespace edgefold::measure
