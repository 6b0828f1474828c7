#include "ridges/joining.hpp"

#include <utility>

#include "base/threads.hpp"
#include "ridges/cells.hpp"
#include "ridges/line_end.hpp"
#include "ridges/tuning.hpp"

namespace edgefold::ridges {
namespace {

struct Join {
  double cost;
  std::int32_t from, to;
};

// For each end, the one that it is joined to, or -1. The cheapest joins come first.
std::vector<std::int32_t> choose_partners(std::vector<Join>& joins, std::size_t ends) {
  std::stable_sort(joins.begin(), joins.end(),
                   [](const Join& a, const Join& b) { return a.cost < b.cost; });
  std::vector<std::int32_t> partners(ends, -1);
  for (const Join& join : joins) {
    if (partners[join.from] < 0 && partners[join.to] < 0)
      partners[join.from] = join.to, partners[join.to] = join.from;
  }
  return partners;
}

// Calls after_each(first, last) with the ends of each path.
template <class AfterEach>
Contours joined(const Contours& runs, const std::vector<std::int32_t>& partners,
                AfterEach after_each) {
  Contours paths;
  paths.order.reserve(runs.order.size());
  std::vector<bool> done(runs.closed.size());
  for (const bool closed : {false, true}) {
    for (std::int32_t start = 0; start < static_cast<std::int32_t>(partners.size()); ++start) {
      if (done[start / 2] || (!closed && partners[start] >= 0)) continue;
      std::int32_t last = start;
      for (std::int32_t end = start; end >= 0 && !done[end / 2]; end = partners[last]) {
        done[end / 2] = true, last = end ^ 1;
        const auto added =
            paths.order.insert(paths.order.end(), runs.order.begin() + runs.offsets[end / 2],
                               runs.order.begin() + runs.offsets[end / 2 + 1]);
        if (end % 2) std::reverse(added, paths.order.end());
      }
      paths.offsets.push_back(paths.order.size());
      paths.closed.push_back(closed);
      after_each(start, last);
    }
  }
  return paths;
}

// In px, or infinite if they may not be joined.
double cost_of_joining(const LineEnd& a, const LineEnd& b, double least_straightness) {
  const Vec2 gap = b.place - a.place;
  const double reach = std::min(a.reach, b.reach), straightness = -dot(a.ahead, b.ahead);
  if ((a.dark != b.dark) | (dot(gap, gap) > reach * reach) | (straightness < tuning::kRoundCorner))
    return HUGE_VAL;
  const double width = std::max(a.width, b.width), length = norm(gap);
  if (straightness < (length > 2 * kTouching
                          ? least_straightness
                          : std::min<double>(least_straightness, tuning::kStraightOn)))
    return HUGE_VAL;
  const Vec2 course = a.ahead - b.ahead;
  const double forward = dot(gap, course) / norm(course),
               sideways = std::abs(cross(gap, course)) / norm(course);
  if (sideways > tuning::kSidewaysShare * forward + std::min(1 + width / 2, 0.5 * reach))
    return HUGE_VAL;
  return length + 2 * sideways + 3 * (1 - straightness) * (length + width);
}

// Adds the joins that these ends could make among themselves.
void add_gaps(const LinePoints& points, const Contours& runs,
              const std::vector<std::int32_t>& numbers, double least_straightness,
              std::vector<Join>& joins) {
  std::vector<LineEnd> ends;
  ends.reserve(numbers.size());
  Cells cells;
  InterruptPoll poll;
  for (std::int32_t i = 0; i < static_cast<std::int32_t>(numbers.size()); ++i, poll()) {
    ends.push_back(end_of(points, runs, numbers[i]));
    cells.add(i, ends[i].dark, ends[i].place, ends[i].place);
  }
  cells.sort();
  for (std::int32_t i = 0; i < static_cast<std::int32_t>(ends.size()); ++i, poll()) {
    const LineEnd& end = ends[i];
    const std::int32_t from = numbers[i];
    const bool may_close = runs.offsets[from / 2 + 1] - runs.offsets[from / 2] > end.reach;
    cells.near(end.dark, end.place, end.place, end.reach, [&](std::int32_t j) {
      if (j <= i || (numbers[j] == (from ^ 1) && !may_close)) return;
      if (const double cost = cost_of_joining(end, ends[j], least_straightness); cost < HUGE_VAL)
        joins.push_back({cost, from, numbers[j]});
    });
  }
}

// Paths that are cut at their stops.
struct Arms {
  Contours runs;
  std::vector<std::int32_t> junctions, partners;  // for each end, or -1; the second as they were

  Arms(const Contours& paths, const std::vector<Stop>& stops) {
    runs.order = paths.order;
    auto stop = stops.begin();
    for (std::int32_t path = 0; path < static_cast<std::int32_t>(paths.closed.size()); ++path) {
      const auto first = paths.offsets[path], size = paths.offsets[path + 1] - first;
      const auto start = static_cast<std::int32_t>(junctions.size());
      std::int32_t outer[2] = {-1, -1};
      junctions.push_back(-1), partners.push_back(-1);
      for (; stop != stops.end() && stop->path == path; ++stop) {
        if (stop->index == 0 || stop->index == size) {
          outer[stop->index > 0] = stop->junction;
          continue;
        }
        const auto end = static_cast<std::int32_t>(junctions.size());
        runs.offsets.push_back(first + stop->index);
        junctions.insert(junctions.end(), 2, stop->junction);
        partners.insert(partners.end(), {end + 1, end});
      }
      runs.offsets.push_back(first + size);
      const bool closed = paths.closed[path];
      if (closed) partners[start] = static_cast<std::int32_t>(junctions.size());
      junctions[start] = outer[0];
      junctions.push_back(outer[!closed]), partners.push_back(closed ? start : -1);
    }
    runs.closed.resize(junctions.size() / 2);
  }
};

// The place nearest to its arms' courses, since the lines bend as they merge. It stays near the
// first guess.
class Crossing {
 public:
  void add(Vec2 from_guess, Vec2 ahead) {
    const Vec2 normal{-ahead.y, ahead.x};
    row_x_ = row_x_ + normal.x * normal, row_y_ = row_y_ + normal.y * normal;
    pull_ = pull_ + dot(normal, from_guess) * normal, ++arms_;
  }

  // A branch ends on the path that it leaves, so three arms move it by a pixel at most.
  Vec2 from_guess(double radius) const {
    const double most = arms_ > 3 ? radius / 2 : 1;
    const Vec2 move = 1 / cross(row_x_, row_y_) * Vec2{cross(pull_, row_y_), cross(row_x_, pull_)};
    return most / std::max(norm(move), most) * move;
  }

 private:
  static constexpr double kWeightOfGuess = 0.05;  // against an arm's
  Vec2 row_x_{kWeightOfGuess, 0}, row_y_{0, kWeightOfGuess}, pull_{};
  int arms_ = 0;
};

}  // namespace

Contours join_across_gaps(const LinePoints& points, const Contours& chains) {
  std::vector<std::int32_t> ends(2 * chains.closed.size());
  std::iota(ends.begin(), ends.end(), 0);
  std::vector<Join> joins;
  add_gaps(points, chains, ends, tuning::kSurelyStraight, joins);
  return joined(chains, choose_partners(joins, ends.size()), [](auto, auto) {});
}

Paths join_at_junctions(const LinePoints& points, const Contours& paths,
                        const Junctions& junctions) {
  const Arms arms(paths, junctions.stops);
  std::vector<Join> joins;
  std::vector<std::int32_t> loose;
  std::vector<Crossing> crossings(junctions.places.size());
  std::vector<Vec2> aheads(arms.junctions.size());
  // Each junction's ends so far, as a list from the last.
  std::vector<std::int32_t> latest(junctions.places.size(), -1), earlier(aheads.size());
  InterruptPoll poll;
  for (std::int32_t end = 0; end < static_cast<std::int32_t>(aheads.size()); ++end, poll()) {
    const std::int32_t junction = arms.junctions[end];
    if (junction < 0) {
      if (arms.partners[end] > end) joins.push_back({0, end, arms.partners[end]});
      if (arms.partners[end] < 0) loose.push_back(end);
      continue;
    }
    const LineEnd outside =
        end_of(points, arms.runs, end, static_cast<int>(junctions.radii[junction]));
    aheads[end] = outside.ahead;
    crossings[junction].add(outside.place - junctions.places[junction], outside.ahead);
    for (std::int32_t other = latest[junction]; other >= 0; other = earlier[other]) {
      const double straightness = -dot(aheads[end], aheads[other]);
      if (arms.partners[end] == other) {
        joins.push_back({-straightness - tuning::kFavourForLinked, other, end});
      } else if (straightness > tuning::kStraightOn && other != (end ^ 1)) {
        joins.push_back({-straightness, other, end});
      }
    }
    earlier[end] = std::exchange(latest[junction], end);
  }
  add_gaps(points, arms.runs, loose, tuning::kRoundCorner, joins);

  Paths result;
  for (std::size_t k = 0; k < crossings.size(); ++k)
    result.junctions.push_back(junctions.places[k] + crossings[k].from_guess(junctions.radii[k]));
  const std::vector<std::int32_t> partners = choose_partners(joins, aheads.size());
  static_cast<Contours&>(result) =
      joined(arms.runs, partners, [&](std::int32_t first, std::int32_t last) {
        const auto junction = [&](std::int32_t end) {
          return partners[end] < 0 ? arms.junctions[end] : -1;
        };
        result.ends_at.push_back({junction(first), junction(last)});
      });
  return result;
}

}  // namespace edgefold::ridges
