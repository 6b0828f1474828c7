#include "ridges/junctions.hpp"

#include <optional>
#include <tuple>

#include "base/threads.hpp"
#include "ridges/cells.hpp"
#include "ridges/line_end.hpp"
#include "ridges/tuning.hpp"

namespace edgefold::ridges {
namespace {

// A straight stretch of a path.
struct Stretch {
  Vec2 from, step;
  std::int32_t path, first, last;  // the last two count along the path
  float width;
  bool dark;
};

struct Meeting {
  Vec2 place;
  double width;
  bool dark;
  Stop stops[2];  // without their junction
};

// The wider line's, but a wide one may meet thin ones at places nearer than its own width.
double width_between(double a, double b) { return std::min(std::max(a, b), 2.5 * std::min(a, b)); }

double radius_for(double width) {
  return tuning::kLeastJunction + tuning::kJunctionInWidths * width;
}

// By 17 degrees or more. The ends of paths from two octaves can overlap along one line.
bool are_aslant(Vec2 a, Vec2 b) { return std::abs(cross(a, b)) > 0.3 * norm(a) * norm(b); }

class Network {
 public:
  Network(const LinePoints& points, const Contours& paths) : points_(points), paths_(paths) {
    InterruptPoll poll;
    for (std::int32_t path = 0; path < static_cast<std::int32_t>(paths.closed.size()); ++path) {
      const int size = size_of(path), steps = size - !paths.closed[path];
      const auto place = [&](int i) { return points.place(order_of(path)[i % size]); };
      for (int first = 0, last; first < steps; first = last, poll()) {
        // A gap is a stretch of its own.
        const auto is_short = [&](int i) {
          return dot(place(i) - place(first), place(i) - place(first)) < kStretch * kStretch;
        };
        for (last = first + 1; last < steps && is_short(last + 1);) ++last;
        const std::int32_t point = order_of(path)[first];
        cells_.add(static_cast<std::int32_t>(stretches_.size()), points.is_dark(point),
                   place(first), place(last));
        stretches_.push_back({place(first), place(last) - place(first), path, first, last,
                              std::clamp(points.width[point], 1.0f, tuning::kWidest),
                              points.is_dark(point)});
      }
    }
    cells_.sort();
  }

  void add_crossings(std::vector<Meeting>& meetings) const {
    InterruptPoll poll;
    for (std::int32_t i = 0; i < static_cast<std::int32_t>(stretches_.size()); ++i, poll()) {
      const Stretch& own = stretches_[i];
      cells_.near(own.dark, own.from, own.from + own.step, 0, [&](std::int32_t j) {
        const Stretch& other = stretches_[j];
        const auto straddles = [](const Stretch& a, const Stretch& b) {
          const double start = cross(a.from - b.from, b.step);
          return start * (start + cross(a.step, b.step)) <= 0;
        };
        if ((j <= i + 1) | (other.dark != own.dark) | !straddles(own, other) |
            !straddles(other, own))
          return;
        const auto share = share_until(own.from, own.step, other);
        if (!share) return;
        const Vec2 place = own.from + *share * own.step;
        if (other.path == own.path && own.first == 0 && other.last == size_of(own.path)) return;
        if (are_aslant(own.step, other.step) || (is_inner(own) && is_inner(other)))
          meetings.push_back({place,
                              width_between(own.width, other.width),
                              own.dark,
                              {stop_on(own, place), stop_on(other, place)}});
      });
    }
  }

  // Where an end would first run into a path that is near, or failing that would graze one.
  std::optional<Meeting> ahead_of(std::int32_t path, int side) const {
    const LineEnd end = end_of(points_, paths_, 2 * path + side);
    const Vec2 step = 2 * end.reach * end.ahead;
    std::optional<Meeting> nearest;
    double least = HUGE_VAL;
    const double grazing = 1 + end.width / 2;
    cells_.near(end.dark, end.place, end.place + step, grazing, [&](std::int32_t i) {
      const Stretch& other = stretches_[i];
      const double left = cross(other.from - end.place, end.ahead),
                   right = left + cross(other.step, end.ahead);
      if ((std::min(left, right) > grazing) | (std::max(left, right) < -grazing)) return;
      const int from_end = side ? size_of(path) - 1 - other.last : other.first;
      if (other.dark != end.dark || (other.path == path && from_end < end.reach)) return;
      const auto consider = [&](double rank, Vec2 place) {
        if (rank >= least ||
            dot(place - end.place, end.ahead) >
                end.reach + tuning::kReachInOthers * std::max(other.width - end.width, 0.0))
          return;
        least = rank;
        nearest = {place,
                   width_between(end.width, other.width),
                   end.dark,
                   {{path, side * size_of(path), -1}, stop_on(other, place)}};
      };
      if (const auto share = share_until(end.place, step, other))
        return consider(*share, end.place + *share * step);
      for (const Vec2 tip : {other.from, other.from + other.step}) {
        const double forward = dot(tip - end.place, end.ahead),
                     sideways = std::abs(cross(tip - end.place, end.ahead));
        if (forward > 0 && sideways < grazing && are_aslant(step, other.step))
          consider(1 + sideways, tip);
      }
    });
    return nearest;
  }

 private:
  static constexpr double kStretch = 5;  // px

  int size_of(std::int32_t path) const {
    return static_cast<int>(paths_.offsets[path + 1] - paths_.offsets[path]);
  }
  const std::int32_t* order_of(std::int32_t path) const {
    return &paths_.order[paths_.offsets[path]];
  }

  bool is_inner(const Stretch& stretch) const {
    const double reach = tuning::kLeastReach + tuning::kReachInWidths * stretch.width;
    return stretch.first > reach && size_of(stretch.path) - stretch.last > reach;
  }

  Stop stop_on(const Stretch& stretch, Vec2 place) const {
    const int steps = stretch.last - stretch.first;
    const auto passed = static_cast<int>(steps * norm(place - stretch.from) / norm(stretch.step));
    return {stretch.path, (stretch.first + std::min(passed + 1, steps)) % size_of(stretch.path),
            -1};
  }

  // The share of a step after which it meets the stretch, if it does.
  static std::optional<double> share_until(Vec2 from, Vec2 step, const Stretch& other) {
    const Vec2 apart = other.from - from;
    const double turn = cross(step, other.step), own = cross(apart, other.step) / turn,
                 along = cross(apart, step) / turn;
    return own >= 0 && own <= 1 && along >= 0 && along <= 1 ? std::optional(own) : std::nullopt;
  }

  const LinePoints& points_;
  const Contours& paths_;
  std::vector<Stretch> stretches_;
  Cells cells_;
};

// Where a path turns most, and by more than a curve would.
struct Corner {
  Vec2 place, inward;  // the second's length is twice the sine of half the turn
  float width;
  bool dark;
  Stop stop;
};

std::vector<Corner> corners_of(const LinePoints& points, const Contours& paths) {
  std::vector<Corner> corners;
  InterruptPoll poll;
  for (std::int32_t path = 0; path < static_cast<std::int32_t>(paths.closed.size()); ++path) {
    const std::int32_t* const order = &paths.order[paths.offsets[path]];
    const int size = static_cast<int>(paths.offsets[path + 1] - paths.offsets[path]);
    bool is_turning = false;
    for (int i = 2; i < size - 2; ++i, poll()) {
      const float width = std::clamp(points.width[order[i]], 1.0f, tuning::kWidest);
      const int arm = std::min({3 + static_cast<int>(width), i, size - 1 - i});
      const Vec2 place = points.place(order[i]), back = points.place(order[i - arm]) - place,
                 on = points.place(order[i + arm]) - place;
      const double along = dot(back, on);
      const bool was_turning = is_turning;
      is_turning = -along * std::abs(along) <
                   tuning::kCornerCosine * tuning::kCornerCosine * dot(back, back) * dot(on, on);
      if (!is_turning) continue;
      const Corner corner{place,
                          1 / norm(back) * back + 1 / norm(on) * on,
                          width,
                          points.is_dark(order[i]),
                          {path, i, -1}};
      if (!was_turning) corners.push_back(corner);
      if (dot(corner.inward, corner.inward) > dot(corners.back().inward, corners.back().inward))
        corners.back() = corner;
    }
  }
  return corners;
}

// Where lines cross, each chain may turn into the other line. They then touch, corner to corner.
void add_touching_corners(const std::vector<Corner>& corners, std::vector<Meeting>& meetings) {
  Cells cells;
  for (std::size_t i = 0; i < corners.size(); ++i)
    cells.add(static_cast<std::int32_t>(i), corners[i].dark, corners[i].place, corners[i].place);
  cells.sort();
  InterruptPoll poll;
  for (std::int32_t i = 0; i < static_cast<std::int32_t>(corners.size()); ++i, poll()) {
    const Corner& own = corners[i];
    const double radius = radius_for(own.width);
    cells.near(own.dark, own.place, own.place, radius, [&](std::int32_t j) {
      const Corner& other = corners[j];
      const bool are_neighbours =
          other.stop.path == own.stop.path && other.stop.index - own.stop.index < 4 * radius;
      if (j <= i || are_neighbours || other.dark != own.dark || dot(own.inward, other.inward) >= 0)
        return;
      if (norm(other.place - own.place) < radius_for(std::min(own.width, other.width)))
        meetings.push_back({0.5 * (own.place + other.place),
                            width_between(own.width, other.width),
                            own.dark,
                            {own.stop, other.stop}});
    });
  }
}

// A path stops once at a junction that it passes once: at its end, if that is there.
void sort_stops(const Contours& paths, Junctions& junctions) {
  std::vector<Stop>& stops = junctions.stops;
  for (Stop& stop : stops) {
    const auto size =
        static_cast<std::int32_t>(paths.offsets[stop.path + 1] - paths.offsets[stop.path]);
    const bool only_overshoots =
        !paths.closed[stop.path] &&
        std::min(stop.index, size - stop.index) < junctions.radii[stop.junction] / 2;
    if (only_overshoots) stop.index = 2 * stop.index < size ? 0 : size;
  }
  std::sort(stops.begin(), stops.end(), [](const Stop& a, const Stop& b) {
    return std::tie(a.path, a.index, a.junction) < std::tie(b.path, b.index, b.junction);
  });
  std::size_t kept = 0;
  for (const Stop& stop : stops) {
    const Stop& last = stops[kept - (kept > 0)];
    const bool repeats =
        kept > 0 && stop.path == last.path &&
        stop.index - last.index <=
            (stop.junction == last.junction ? 2 * junctions.radii[stop.junction] : 0);
    if (!repeats) {
      stops[kept++] = stop;
    } else if (stop.index == paths.offsets[stop.path + 1] - paths.offsets[stop.path]) {
      stops[kept - 1] = stop;
    }
  }
  stops.resize(kept);
}

// With fewer than three arms it is only a gap or a corner.
void drop_lesser(const Contours& paths, Junctions& junctions) {
  std::vector<std::int32_t> arms(junctions.places.size()), numbers(arms.size());
  for (const Stop& stop : junctions.stops) {
    const bool is_end = !paths.closed[stop.path] &&
                        stop.index % (paths.offsets[stop.path + 1] - paths.offsets[stop.path]) == 0;
    arms[stop.junction] += is_end ? 1 : 2;
  }
  Junctions kept;
  for (std::size_t k = 0; k < arms.size(); ++k) {
    numbers[k] = static_cast<std::int32_t>(kept.places.size());
    if (arms[k] >= 3)
      kept.places.push_back(junctions.places[k]), kept.radii.push_back(junctions.radii[k]);
  }
  for (const auto& [path, index, junction] : junctions.stops) {
    if (arms[junction] >= 3) kept.stops.push_back({path, index, numbers[junction]});
  }
  junctions = std::move(kept);
}

}  // namespace

Junctions find_junctions(const LinePoints& points, const Contours& paths) {
  const Network network(points, paths);
  std::vector<Meeting> meetings;
  network.add_crossings(meetings);
  add_touching_corners(corners_of(points, paths), meetings);
  InterruptPoll poll;
  for (std::int32_t path = 0; path < static_cast<std::int32_t>(paths.closed.size());
       ++path, poll()) {
    for (int side = 0; side < 2 && !paths.closed[path]; ++side) {
      if (const auto meeting = network.ahead_of(path, side)) meetings.push_back(*meeting);
    }
  }

  Cells cells;
  for (std::size_t i = 0; i < meetings.size(); ++i)
    cells.add(static_cast<std::int32_t>(i), meetings[i].dark, meetings[i].place, meetings[i].place);
  cells.sort();
  Junctions junctions;
  std::vector<bool> taken(meetings.size());
  for (std::size_t i = 0; i < meetings.size(); ++i, poll()) {
    if (taken[i]) continue;
    const Meeting& first = meetings[i];
    const double radius = radius_for(first.width);
    Vec2 sum{};
    int count = 0;
    cells.near(first.dark, first.place, first.place, radius, [&](std::int32_t j) {
      const Meeting& other = meetings[j];
      if (taken[j] || other.dark != first.dark ||
          norm(other.place - first.place) > std::min(radius, radius_for(other.width)))
        return;
      taken[j] = true, sum = sum + other.place, ++count;
      for (const Stop& stop : other.stops)
        junctions.stops.push_back(
            {stop.path, stop.index, static_cast<std::int32_t>(junctions.places.size())});
    });
    junctions.places.push_back(1.0 / count * sum), junctions.radii.push_back(radius);
  }
  sort_stops(paths, junctions);
  drop_lesser(paths, junctions);
  return junctions;
}

}  // namespace edgefold::ridges
