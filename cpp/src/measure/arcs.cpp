// A contour is first tried whole. Failing that it is halved, and halved again, until a run is
// plainly circular. That seed grows as far as its circle holds, or further as an ellipse.
#include "measure/arcs.hpp"

#include <utility>

#include "base/threads.hpp"

namespace edgefold::measure {
namespace {

constexpr int kFewestInSeed = 10;
constexpr double kLeastTurn = 0.25;  // rad; a flatter run says little of its circle
constexpr double kWholeTurn = 4;     // almost any bend that turns less is part of some ellipse
constexpr double kLeastShare = 0.8;  // of a curve's points must be on it
constexpr double kLeastRadius = 3;   // px; the detector reads tighter curves too small

// As shares of the radius. A 12-gon is out by 0.017.
constexpr double kSeedOutOfRound = 0.002, kOutOfRound = 0.01;
constexpr double kMostOutOfRound = 0.04;  // however unsure the points are

// Rad between a point's normal and its arc's. A few sides of a polygon are close to an arc, but do
// not face as it does.
constexpr double kAstray = 0.1, kAstrayPerTolerance = 0.25;

double least_radius(const Circle& c) { return c.radius; }
double least_radius(const Ellipse& e) { return e.minor; }

template <class Shape>
bool follows(const Shape& shape, const Points& points, double least_cosine) {
  const double radius = least_radius(shape);
  if (!(radius >= kLeastRadius)) return false;
  const double tolerance =
      std::clamp(tolerance_of(points), kOutOfRound * radius, kMostOutOfRound * radius);
  const auto on_it = [&](const Point& p) {
    const Foot f = shape.foot(p);
    return std::abs(f.distance) < tolerance && runs_along(p, f, least_cosine);
  };
  return std::count_if(points.begin(), points.end(), on_it) >= kLeastShare * points.size();
}

// A closed outline that is gently out of round, as a three-jaw chuck leaves it. A polygon of up to
// 14 sides faces further from its circle.
bool is_lobed(const Circle& circle, const Points& points) {
  constexpr double kSwell = 0.06;  // of the radius
  const double least_cosine = std::cos(0.16);
  std::size_t facing = 0;
  for (const Point& p : points) {
    const Foot f = circle.foot(p);
    if (!(std::abs(f.distance) < kSwell * circle.radius)) return false;
    facing += runs_along(p, f, least_cosine);
  }
  return circle.radius >= kLeastRadius && facing >= kLeastShare * points.size();
}

bool is_oval(const Ellipse& e, const Points& points) {
  return e.major - e.minor > std::max(tolerance_of(points), kOutOfRound * e.major);
}

template <class Shape>
struct Guess {
  Shape shape;
  double rms;  // of the points that it was fitted to
};

// The shape through the nearest kLeastShare of the points (least trimmed squares), if it follows
// them.
template <class Shape>
std::optional<Guess<Shape>> trimmed_fit(const Points& points) {
  constexpr int kPasses = 4;
  constexpr double kHopeless = 0.1;  // RMS at the first pass, as a share of the radius
  Points nearest = points;
  std::vector<std::pair<double, std::size_t>> order(points.size());
  const auto kept = static_cast<std::size_t>(kLeastShare * points.size());
  for (int pass = 1;; ++pass) {
    stop_if_interrupted();
    const auto shape = Shape::through(nearest);
    if (!shape) return {};
    const Rough<Shape> rough = *shape;
    for (std::size_t i = 0; i < points.size(); ++i)
      order[i] = {std::abs(rough.foot(points[i]).distance), i};
    std::nth_element(order.begin(), order.begin() + kept, order.end());
    nearest.resize(kept);
    double squares = 0;
    for (std::size_t k = 0; k < kept; ++k)
      nearest[k] = points[order[k].second], squares += order[k].first * order[k].first;
    const double rms = std::sqrt(squares / kept);
    if (!(rms * pass < kHopeless * least_radius(*shape))) return {};
    if (pass == kPasses)
      return follows(*shape, points, -1) ? std::optional(Guess<Shape>{*shape, rms}) : std::nullopt;
  }
}

// The run about the middle of `run` whose points are `on` a shape. It goes over burrs, but not over
// points that are `taken`.
template <class On>
Run regrown(const Path& path, const std::vector<std::uint8_t>& taken, Run run, On on) {
  const int middle = run.middle(), burr = longest_burr(run.size());
  const auto last_towards = [&](int step, int limit) {
    int last = middle, streak = 0;
    for (int i = middle; i != limit && !taken[path.index(i)]; i += step) {
      streak = on(path[i]) ? streak + 1 : 0;
      if (streak > 8 || streak > std::abs(i - middle)) last = i;
      if (std::abs(i - last) > burr + streak) break;
    }
    return last;
  };
  const int first = last_towards(-1, path.closed ? middle - path.size : -1);
  const int end = last_towards(1, path.closed ? first + path.size : path.size) + 1;
  const int laps = first < 0 ? path.size : first >= path.size ? -path.size : 0;
  return {first + laps, end + laps};
}

class Finder {
 public:
  Finder(const Path& path, std::vector<std::uint8_t>& taken)
      : path_(path), taken_(taken), turned_(path.size + 1) {
    for (int i = 0; i < path.size; ++i)
      turned_[i + 1] = turned_[i] + turn_between(path[i], path[i + 1]);
    const auto [least, most] = std::minmax_element(turned_.begin(), turned_.end());
    may_be_oval_ = *most - *least > kWholeTurn;
  }

  std::vector<Arc> arcs() {
    if (const auto arc = whole()) return take(*arc), arcs_;
    std::vector<Run> pending{{0, path_.size}};
    for (std::size_t k = 0; k < pending.size(); ++k) {
      const Run run = pending[k];
      if (const auto arc = from_seed(run)) take(*arc);
      if (run.size() >= 2 * kFewestInSeed)
        pending.insert(pending.end(), {{run.first, run.middle()}, {run.middle(), run.end}});
    }
    return arcs_;
  }

 private:
  double turn_of(Run run) const {
    const int last = run.end - 1;
    return turned_[last % path_.size] + last / path_.size * turned_.back() - turned_[run.first];
  }

  void take(const Arc& arc) {
    for (int i = arc.run.first; i < arc.run.end; ++i) taken_[path_.index(i)] = true;
    arcs_.push_back(arc);
  }

  // An outline that is out of true or dusty is still one shape.
  std::optional<Arc> whole() const {
    const Run run{0, path_.size};
    const double turn = turn_of(run);
    if (std::abs(turn) < kWholeTurn) return {};
    const Points points = path_.points(run);
    const auto circle = trimmed_fit<Circle>(points);
    const auto oval = trimmed_fit<Ellipse>(points);
    if (oval && is_oval(oval->shape, points) && (!circle || oval->rms < circle->rms / 2))
      return Arc{oval->shape, run, turn};
    if (circle) return Arc{circle->shape, run, turn};
    const auto mean = path_.closed ? Circle::through(points) : std::nullopt;
    return mean && is_lobed(*mean, points) ? std::optional(Arc{*mean, run, turn}) : std::nullopt;
  }

  std::optional<Arc> from_seed(Run run) const {
    if (std::abs(turn_of(run)) < kLeastTurn) return {};
    for (int i = run.first; i < run.end; ++i)
      if (taken_[path_.index(i)]) return {};
    stop_if_interrupted();
    const Points points = path_.points(run);
    const auto seed = Circle::through(points);
    if (!seed || seed->radius < kLeastRadius) return {};
    const double noise = tolerance_of(points), size = std::min<double>(seed->radius, run.size());
    if (!(rms_from(*seed, points) < std::max(noise / 2, kSeedOutOfRound * size))) return {};

    const auto arc = grown(*seed, run, noise);
    if (!arc || !may_be_oval_) return arc;
    const auto oval =
        grown(Ellipse{seed->x, seed->y, seed->radius, seed->radius, 1, 0}, arc->run, noise);
    const bool is_better = oval && std::abs(oval->turn) > kWholeTurn &&
                           oval->run.size() > 1.2 * arc->run.size() &&
                           is_oval(std::get<Ellipse>(oval->shape), points);
    return is_better ? oval : arc;
  }

  template <class Shape>
  std::optional<Arc> grown(Shape shape, Run run, double noise) const {
    Points held = path_.points(run);
    for (int pass = 0; pass < 20; ++pass) {
      const auto refitted = held.size() >= kFewestInSeed ? Shape::through(held) : std::nullopt;
      if (!refitted) return {};
      shape = *refitted;
      const double tolerance =
          std::max(noise, std::min(3 * rms_from(shape, held), kOutOfRound * least_radius(shape)));
      const auto is_on = [&](const Point& p) {
        const Foot f = shape.foot(p);
        return std::abs(f.distance) < tolerance && runs_along(p, f, 0.95);
      };
      const Run before = std::exchange(run, regrown(path_, taken_, run, is_on));
      if (std::abs(run.size() - before.size()) <= 1) break;
      held = path_.points(run, is_on);
    }
    const double turn = turn_of(run),
                 least_cosine = std::cos(std::min(kAstray + kAstrayPerTolerance * noise, 1.0));
    if (run.size() < kFewestInSeed || std::abs(turn) < kLeastTurn ||
        !follows(shape, path_.points(run), least_cosine))
      return {};
    return Arc{shape, run, turn};
  }

  const Path& path_;
  std::vector<std::uint8_t>& taken_;
  std::vector<double>
      turned_;  // by the normals, from the first point to each and round to the first
  bool may_be_oval_;
  std::vector<Arc> arcs_;
};

}  // namespace

std::vector<Arc> find_arcs(const Path& path, std::vector<std::uint8_t>& taken) {
  return Finder(path, taken).arcs();
}

}  // namespace edgefold::measure
