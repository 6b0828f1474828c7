#include "contours/joins.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "base/threads.hpp"
#include "contours/grid.hpp"
#include "contours/rough_sin.hpp"
#include "contours/tuning.hpp"
#include "image/tile.hpp"

namespace edgefold {
namespace {

using namespace tuning;

// A place where a contour may be left or entered.
struct End {
  std::int32_t x, y;
  float ahead_x, ahead_y;             // the unit tangent
  float reach;                        // px; the most that a gap from here may cost
  std::int32_t contour, place, spur;  // the last is the number of points that it cuts off
};

// The end at `place`, of a contour that goes `inward` from there by 1 or -1. A bad point follows no
// other, so each comes here.
EDGEFOLD_INLINE End end_at(const OrientedPoints& points, const std::int32_t* place, int inward,
                           int length) {
  const auto reach_at = [&](std::int32_t i) {
    return std::min(kLongestReach, std::max(kLeastReach * std::max(points.scale, 1),
                                            kReachInBlurs * points.blur[i]));
  };
  // The last points bend and sharpen as their edge fades, so one farther in has its say too.
  const std::int32_t i = *place;
  const float own_reach = reach_at(i), direction = points.direction[i];
  const std::int32_t inner = place[inward * std::min(length / 4, static_cast<int>(own_reach))];
  if (!(std::abs(direction) < 3.2f)) throw std::invalid_argument(kNotOfOneImage);
  const float x = rough_sin(direction) + inward * static_cast<float>(points.x[inner] - points.x[i]),
              y = rough_cos(direction) + inward * static_cast<float>(points.y[inner] - points.y[i]),
              unit = 1 / std::sqrt(x * x + y * y + 1e-9f);
  return {
      to_fixed(points.x[i] - points.x[0]),
      to_fixed(points.y[i] - points.y[0]),
      x * unit,
      y * unit,
      std::max(own_reach, reach_at(inner)) + std::min(length / kPointsPerEarnedPixel, kMostEarned),
      0,
      0,
      0};
}

// Lists the open contours' starts if `inward` is 1, or their ends if it is -1. Returns how many.
int list_ends(const Contours& contours, const OrientedPoints& points, Gaps gaps, int inward,
              Buffer<End>& ends) {
  int count = 0;
  InterruptPoll poll;
  for (std::int32_t k = 0; k < static_cast<std::int32_t>(contours.closed.size()); ++k, poll()) {
    const auto first = static_cast<int>(contours.offsets[k]),
               length = static_cast<int>(contours.offsets[k + 1]) - first;
    const bool lone = gaps == Gaps::between_lone_points, spurs = gaps == Gaps::behind_spurs;
    if (contours.closed[k] || (lone && length > 1) || (spurs && length < kLongContour)) continue;
    const int longest_spur = spurs ? std::min(length / kPointsPerSpurPoint, kLongestSpur) : 0;
    ends.grow(count + longest_spur + 1, count);
    for (int spur = 0; spur <= longest_spur; spur += kSpurStep) {
      const int place = (inward > 0 ? first : first + length - 1) + inward * spur;
      End end = end_at(points, &contours.order[place], inward, length);
      end.contour = k, end.place = place, end.spur = spur;
      if (lone) end.reach = kTouching;
      ends.data()[count++] = end;
    }
  }
  return count;
}

using Pair = Grid<End>::Pair;

// Fills in `join`, and returns whether it may be made.
bool consider(const End& end, const End& start, Join& join) {
  const float dx = (start.x - end.x) * (1.0f / kPerPixel),
              dy = (start.y - end.y) * (1.0f / kPerPixel), gap = std::sqrt(dx * dx + dy * dy),
              reach = std::min(end.reach, start.reach);
  // How far the gap leads along the two tangents: all of it on a straight edge, none round a tip.
  const float both_x = end.ahead_x + start.ahead_x, both_y = end.ahead_y + start.ahead_y,
              forward = (dx * both_x + dy * both_y) / 2, cost = gap + kDetourCost * (gap - forward);
  // The tangents meet if they are farther apart a reach away. Those of a bar's sides are not.
  const float far_x = dx + reach * both_x, far_y = dy + reach * both_y,
              least = gap + kLeastTaper * reach;
  const bool meet = far_x * far_x + far_y * far_y > least * least;
  join = {cost + kSpurCost * (end.spur + start.spur), end.contour, start.contour, end.place,
          start.place};
  return (cost < reach) & (forward > -kScatter) & meet & (end.place != start.place);
}

// A stable counting sort, by the leading bits of the costs.
std::vector<Join> cheapest_first(const std::vector<std::vector<Join>>& found) {
  constexpr int kBins = 10 << 8;  // 256 for each doubling
  const auto bin = [](const Join& join) {
    const float from_one = 1 + std::max(join.cost, 0.0f);
    std::int32_t bits;
    std::memcpy(&bits, &from_one, sizeof bits);
    return std::min((bits >> 15) - (127 << 8), kBins - 1);
  };
  std::vector<std::size_t> firsts(kBins + 1);
  for (const auto& some : found) {
    for (const Join& join : some) ++firsts[bin(join) + 1];
  }
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  std::vector<Join> sorted(firsts.back());
  for (const auto& some : found) {
    stop_if_interrupted();
    for (const Join& join : some) sorted[firsts[bin(join)]++] = join;
  }
  return sorted;
}

}  // namespace

std::vector<Join> find_joins(const Contours& contours, const OrientedPoints& points, Gaps gaps,
                             int threads) {
  constexpr Index kChunk = 512, kFewestForThreads = 30'000;
  Buffer<End> listed;
  listed.reserve(contours.closed.size());
  const int count = list_ends(contours, points, gaps, 1, listed);
  if (count == 0) return {};
  const bool lone = gaps == Gaps::between_lone_points;
  const Grid<End> starts(listed.data(), count, lone ? 2 : 4);
  // A lone point is its own end, and the grid's order is kinder to the cache.
  if (!lone) list_ends(contours, points, gaps, -1, listed);
  const End* const ends = lone ? starts.sorted() : listed.data();

  std::vector<std::vector<Join>> found(divide_up(count, kChunk));
  parallel_for(found.size(), count < kFewestForThreads ? 1 : threads, [&](Index chunk, int) {
    Buffer<Pair> pairs;
    pairs.reserve(8 * kChunk);
    std::size_t size = 0, kept = 0;
    for (Index e = chunk * kChunk; e < std::min<Index>(count, (chunk + 1) * kChunk); ++e)
      size = starts.near(ends[e], pairs, size);
    Buffer<Join> memory;
    Join* const joins = memory.reserve(size + 1);
    for (std::size_t k = 0; k < size; ++k)
      kept += consider(*pairs.data()[k].first, *pairs.data()[k].second, joins[kept]);
    found[chunk].assign(joins, joins + kept);
  });
  return cheapest_first(found);
}

}  // namespace edgefold
