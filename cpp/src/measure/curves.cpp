#include "measure/curves.hpp"

#include "measure/fit_results.hpp"

namespace edgefold::measure {
namespace {

constexpr double kLeastTurn = 1;     // rad that a listed curve's arcs cover
constexpr double kShortestArc = 30;  // px; any shorter bend is close to some circle
constexpr double kMostDoubt = 1.0 / 60;

// As shares of the radius: how far apart two arcs' own centres may be, and the RMS form error that
// joining may add.
constexpr double kCentresApart = 0.35, kOutOfRound = 0.005;

// Adds `more` to the points of `circle`, if one circle holds both.
bool absorb(Circle& circle, Points& points, const Circle& own, const Points& more) {
  Points both = points;
  both.insert(both.end(), more.begin(), more.end());
  const auto joint = Circle::through(both);
  if (!joint) return false;
  const auto holds = [&](const Circle& before, const Points& some) {
    const double allowance = std::max(tolerance_of(some) / 3, kOutOfRound * joint->radius);
    return rms_from(*joint, some) < std::hypot(rms_from(before, some), allowance);
  };
  if (!holds(own, more) || !holds(circle, points)) return false;
  circle = *joint, points = std::move(both);
  return true;
}

// Sets the shape's arc, from the eccentric anomalies at the ends of its runs.
template <class Model>
void measure_arc(const Curve& curve, const Model& model, double axis, ef::Shape& shape) {
  std::vector<std::pair<double, double>> spans;
  for (const PathArc& arc : curve) {
    const Path& path = *arc.path;
    if (path.closed && arc.run.size() == path.size)
      return void(shape.arc_sweep = shape.arc_seen = kFullTurn);
    const auto anomaly = [&](int place) {
      const Foot f = model.foot(path[place]);
      return std::atan2(f.v, f.u) + axis;
    };
    const double first = anomaly(arc.run.first), last = anomaly(arc.run.end - 1);
    // The normals' turn tells the way round, and the number of laps.
    const double sweep = arc.turn + std::remainder(last - first - arc.turn, kFullTurn);
    const double start = std::remainder(sweep > 0 ? first : last, kFullTurn);
    spans.push_back({start, start + std::abs(sweep)});
  }
  std::sort(spans.begin(), spans.end());
  double reached = -HUGE_VAL, widest = 0, unseen = 0;
  for (const auto& span : spans) reached = std::max(reached, span.second - kFullTurn);
  for (const auto& [start, end] : spans) {
    if (start - reached > widest) widest = start - reached, shape.arc_start = start;
    unseen += std::max(start - reached, 0.0), reached = std::max(reached, end);
  }
  shape.arc_sweep = kFullTurn - widest, shape.arc_seen = kFullTurn - unseen;
}

double axis_of(const ef::CircleFit&) { return 0; }
double axis_of(const ef::EllipseFit& fit) { return fit.angle; }

template <class Model>
std::optional<ef::Shape> shape_from(const Model& start, const Curve& curve, double unit) {
  double turn = 0;
  for (const PathArc& arc : curve) turn += std::abs(arc.turn);
  const bool is_short = turn < 4 && turn / kFullTurn * start.perimeter() < kShortestArc;
  if (std::abs(curve[0].turn) < kLeastTurn / 2 || turn < 0.9 * kLeastTurn || is_short) return {};

  ef::Shape shape;
  ScaledPoints scaled{{}, unit};
  for (const PathArc& arc : curve) {
    for (int i = arc.run.first; i < arc.run.end; ++i)
      shape.indices.push_back(arc.path->index(i)), scaled.points.push_back((*arc.path)[i]);
  }
  const auto found = fit_from(start, scaled.points);
  if (!found) return {};
  const auto result = result_of(*found, scaled);
  measure_arc(curve, found->shape, axis_of(result), shape);
  if (!(doubt(result) < kMostDoubt) || shape.arc_seen < kLeastTurn) return {};
  shape.fit = result;
  return shape;
}

}  // namespace

std::vector<Curve> join_arcs(std::vector<PathArc> arcs) {
  std::stable_sort(arcs.begin(), arcs.end(),
                   [](auto& a, auto& b) { return a.run.size() > b.run.size(); });
  std::vector<std::pair<double, std::size_t>> by_x;  // of the circles' centres
  for (std::size_t k = 0; k < arcs.size(); ++k)
    if (const auto* circle = std::get_if<Circle>(&arcs[k].shape)) by_x.push_back({circle->x, k});
  std::sort(by_x.begin(), by_x.end());

  std::vector<Curve> curves;
  std::vector<bool> is_joined(arcs.size());
  for (std::size_t k = 0; k < arcs.size(); ++k) {
    if (is_joined[k]) continue;
    stop_if_interrupted();
    Curve curve{arcs[k]};
    if (const auto* own = std::get_if<Circle>(&arcs[k].shape)) {
      const double reach = kCentresApart * own->radius;
      std::vector<std::size_t> near;
      for (auto it = std::lower_bound(by_x.begin(), by_x.end(), std::pair{own->x - reach, k});
           it != by_x.end() && it->first < own->x + reach; ++it) {
        const std::size_t j = it->second;
        const Circle& other = std::get<Circle>(arcs[j].shape);
        if (j > k && !is_joined[j] && arcs[j].turn * arcs[k].turn > 0 &&
            std::abs(other.y - own->y) < reach && std::abs(other.radius - own->radius) < reach)
          near.push_back(j);
      }
      std::sort(near.begin(), near.end());
      Circle circle = *own;
      Points points = arcs[k].path->points(arcs[k].run);
      for (const std::size_t j : near) {
        is_joined[j] = absorb(circle, points, std::get<Circle>(arcs[j].shape),
                              arcs[j].path->points(arcs[j].run));
        if (is_joined[j]) curve.push_back(arcs[j]);
      }
      curve[0].shape = circle;
    }
    curves.push_back(std::move(curve));
  }
  return curves;
}

std::optional<ef::Shape> shape_of(const Curve& curve, double unit) {
  return std::visit([&](const auto& start) { return shape_from(start, curve, unit); },
                    curve[0].shape);
}

}  // namespace edgefold::measure
