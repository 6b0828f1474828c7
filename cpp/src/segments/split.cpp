#include "segments/split.hpp"

#include "base/buffer.hpp"
#include "base/threads.hpp"
#include "segments/rough_sin.hpp"
#include "segments/tuning.hpp"

namespace edgefold::segments {
namespace {

using Cuttings = std::vector<std::pair<Stroke, Run>>;

// Douglas and Peucker's cuts fall on an outline's corners, wherever its chain happens to begin.
class Splitter {
 public:
  Splitter(const Points& points, const Contours& chains, Cuttings& pieces)
      : points_(points), order_(chains.order.data()), pieces_(pieces) {}

  void split(int first, int last) {
    free_ = first, last_ = last;
    for (waiting_.assign(1, last); !waiting_.empty();) {
      last = waiting_.back();
      const bool is_short = last - first + 1 < kFewestPoints;
      if (last - first > kLongChain) stop_if_interrupted();
      if (const int corner = is_short ? -1 : farthest_astray(first, last); corner >= 0) {
        waiting_.push_back(corner);
        continue;
      }
      if (!is_short) add(first, last);
      first = std::max(free_, last + 1), waiting_.pop_back();
    }
  }

 private:
  static constexpr int kLongChain = 4096;

  Vec2 at(int place) const { return {points_.x[order_[place]], points_.y[order_[place]]}; }

  // The point that is farthest from the chord, if any is too far; else -1.
  int farthest_astray(int first, int last) const {
    const Vec2 from = at(first), chord = at(last) - from;
    const double length = norm(chord);
    if (length < kTouching) return (first + last) / 2;  // a loop
    const Vec2 ahead = 1 / length * chord;
    double most = kTolerance;
    int farthest = -1;
    for (int place = first + 1; place < last; ++place) {
      const double astray =
          std::abs(cross(ahead, at(place) - from)) - points_.position_std[order_[place]];
      farthest = astray > most ? place : farthest;
      most = std::max(most, astray);
    }
    return farthest;
  }

  // Without the hooks at its ends, where the edge turns into a corner or fades.
  void add(int first, int last) {
    const Vec2 chord = at(last) - at(first);
    const double least = kLeastCosine * norm(chord);
    const auto turns_away = [&](int place) {
      const float direction = points_.direction[order_[place]];
      return dot(chord, {rough_sin(direction), rough_cos(direction)}) < least;
    };
    while (first < last && turns_away(first)) ++first;
    while (first < last && turns_away(last)) --last;
    if (last - first + 1 < kFewestPoints) return;
    Stroke stroke = fitted(first, last);
    if (!(stroke.length() > 0)) return;

    // On a side that is parallel to the chord a cut falls anywhere, and may leave a stub.
    const auto is_in_line = [&](int place) {
      return !turns_away(place) && std::abs(stroke.offset(at(place))) < kInLine;
    };
    const int count = last - first;
    while (first > free_ && is_in_line(first - 1)) --first;
    while (last < last_ && is_in_line(last + 1)) ++last;
    if (last - first > count) stroke = fitted(first, last);
    free_ = last + 1;
    pieces_.push_back({stroke, {first, last + 1}});
  }

  Stroke fitted(int first, int last) const {
    const Vec2 origin = at(first);
    Vec2 sum{};
    double weights = 0, xx = 0, xy = 0, yy = 0, blurs = 0;
    for (int place = first; place <= last; ++place) {
      const float error = points_.position_std[order_[place]];
      const double weight = 1 / (error * error + kLeastStd * kLeastStd);
      const Vec2 d = at(place) - origin, weighted = weight * d;
      weights += weight, sum = sum + weighted, blurs += points_.blur[order_[place]];
      xx += weighted.x * d.x, xy += weighted.x * d.y, yy += weighted.y * d.y;
    }
    const Vec2 mean = 1 / weights * sum;
    return {{weights, origin + mean, xx - sum.x * mean.x, xy - sum.x * mean.y, yy - sum.y * mean.y},
            origin,
            at(last),
            blurs / (last - first + 1)};
  }

  const Points& points_;
  const std::int32_t* order_;
  Cuttings& pieces_;
  std::vector<int> waiting_;  // the cuts ahead, the nearest last
  int free_ = 0, last_ = 0;   // points from the first to the second are in no piece yet
};

// The points of a diagonal edge can be just too far apart to touch, so a chain takes in the next
// one if that begins close by.
std::vector<Run> long_chains(const Points& points, const Contours& chains) {
  std::vector<Run> found(chains.closed.size() + 1, {0, 0});
  std::size_t count = 0;
  std::int32_t first = 0;
  for (std::size_t k = 1; k < chains.offsets.size(); ++k) {
    const auto end = static_cast<std::int32_t>(chains.offsets[k]);
    const std::int32_t last = chains.order[end - 1],
                       next = chains.order[end < points.count ? end : 0];
    const Vec2 gap{points.x[next] - points.x[last], points.y[next] - points.y[last]};
    const bool goes_on = (dot(gap, gap) < kLongestBreak * kLongestBreak) & (end < points.count);
    found[count] = {first, end};
    count += !goes_on & (end - first >= kFewestPoints);
    first = goes_on ? first : end;
  }
  found.resize(count);
  return found;
}

}  // namespace

Pieces straight_pieces(const Points& points, const Contours& chains, int threads) {
  constexpr Index kChainsPerTask = 256;
  const std::vector<Run> chosen = long_chains(points, chains);
  const Index count = chosen.size();
  std::vector<Cuttings> found(divide_up(count, kChainsPerTask));
  parallel_for(found.size(), threads, [&](Index task, int) {
    found[task].reserve(2 * kChainsPerTask);
    Splitter splitter(points, chains, found[task]);
    for (Index k = task * kChainsPerTask; k < std::min(count, (task + 1) * kChainsPerTask); ++k)
      splitter.split(chosen[k].first, chosen[k].end - 1);
  });
  std::size_t total = 0;
  for (const auto& some : found) total += some.size();
  Pieces pieces;
  pieces.list.reserve(total), pieces.runs.reserve(total);
  for (const auto& some : found) {
    for (const auto& [stroke, run] : some) {
      const auto number = static_cast<std::int32_t>(pieces.runs.size());
      pieces.list.push_back({stroke, number, number}), pieces.runs.push_back(run);
    }
  }
  return pieces;
}

}  // namespace edgefold::segments
