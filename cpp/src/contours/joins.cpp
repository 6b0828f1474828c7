#include "contours/joins.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "base/threads.hpp"
#include "contours/cell_index.hpp"
#include "contours/fixed_point.hpp"
#include "contours/tuning.hpp"
#include "image/tile.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {
namespace {

using namespace tuning;

// The contours' starts, or their ends.
struct Ends : EndColumns {
  explicit Ends(int size) : count(size) {
    const std::size_t room = count + kMaxLanes;
    const auto share_out = [&](auto& memory, auto... columns) {
      auto* next = memory.reserve(sizeof...(columns) * room);
      for (auto** column : {columns...})
        std::fill_n((*column = next) + count, kMaxLanes, 0), next += room;
    };
    share_out(integers, &x, &y, &place, &contour, &spur);
    share_out(floats, &ahead_x, &ahead_y, &reach, &direction);
  }

  Ends in_order(const std::vector<std::int32_t>& order) const {
    Ends sorted(count);
    const auto take = [&](auto column) {
      std::transform(order.begin(), order.end(), sorted.*column,
                     [values = this->*column](std::int32_t k) { return values[k]; });
    };
    take(&Ends::x), take(&Ends::y), take(&Ends::ahead_x), take(&Ends::ahead_y);
    take(&Ends::reach), take(&Ends::place), take(&Ends::contour), take(&Ends::spur);
    return sorted;
  }

  int count;
  std::int32_t *contour, *spur;  // the second is the number of points that it cuts off
  float* direction;
  Buffer<std::int32_t> integers;
  Buffer<float> floats;
};

// Calls visit(contour, its first place, its length, spur) for each way to end an open contour.
template <class Visit>
void for_each_spur(const Contours& contours, Gaps gaps, Visit visit) {
  const bool lone = gaps == Gaps::between_lone_points, spurs = gaps == Gaps::behind_spurs;
  InterruptPoll poll;
  for (std::int32_t k = 0; k < static_cast<std::int32_t>(contours.closed.size()); ++k, poll()) {
    const auto first = static_cast<int>(contours.offsets[k]),
               length = static_cast<int>(contours.offsets[k + 1]) - first;
    if (contours.closed[k] || (lone && length > 1) || (spurs && length < kLongContour)) continue;
    const int longest_spur = spurs ? std::min(length / kPointsPerSpurPoint, kLongestSpur) : 0;
    for (int spur = 0; spur <= longest_spur; spur += kSpurStep) visit(k, first, length, spur);
  }
}

// The starts and the ends, together because their points share lines of the cache. Lone points have
// only starts. A bad point follows no other, so each comes here.
std::pair<Ends, Ends> list_ends(const Contours& contours, const OrientedPoints& points, Gaps gaps) {
  const bool lone = gaps == Gaps::between_lone_points;
  int count = 0, k = 0;
  for_each_spur(contours, gaps, [&](std::int32_t, int, int, int) { ++count; });
  Ends starts(count), ends(lone ? 0 : count);
  const float least_reach = kLeastReach * std::max(points.scale, 1);
  const auto reach_at = [&](std::int32_t i) {
    return std::min(kLongestReach, std::max(least_reach, kReachInBlurs * points.blur[i]));
  };
  for_each_spur(contours, gaps, [&](std::int32_t contour, int first, int length, int spur) {
    const float earned = std::min(length * (1 / kPointsPerEarnedPixel), kMostEarned);
    // The contour goes `inward` from there by 1 or -1.
    const auto list = [&](Ends& to, int place, int inward) EDGEFOLD_IN_PLACE {
      // The last points bend and sharpen as their edge fades, so one farther in has its say too.
      const std::int32_t i = contours.order[place];
      const float own_reach = reach_at(i), direction = points.direction[i];
      const std::int32_t inner =
          contours.order[place + inward * std::min(length / 4, static_cast<int>(own_reach))];
      if (!(std::abs(direction) < 3.2f)) throw std::invalid_argument(kNotOfOneImage);
      to.x[k] = to_fixed(points.x[i] - points.x[0]), to.y[k] = to_fixed(points.y[i] - points.y[0]);
      to.ahead_x[k] = inward * static_cast<float>(points.x[inner] - points.x[i]);
      to.ahead_y[k] = inward * static_cast<float>(points.y[inner] - points.y[i]);
      to.reach[k] = lone ? kTouching : std::max(own_reach, reach_at(inner)) + earned;
      to.direction[k] = direction, to.place[k] = place, to.contour[k] = contour, to.spur[k] = spur;
    };
    list(starts, first + spur, 1);
    if (!lone) list(ends, first + length - 1 - spur, -1);
    ++k;
  });
  for (Ends* all : {&starts, &ends})
    kernels<JoinKernels>().aim(all->direction, all->count, all->ahead_x, all->ahead_y);
  return {std::move(starts), std::move(ends)};
}

// The joins that leave from some of the ends. The starts are in the order of the cells, whose side
// is 2 to the `shift` in fixed point.
std::vector<Join> joins_from(const Ends& ends, int first, int last, const Ends& starts,
                             const CellIndex& cells, int shift) {
  Buffer<Prospect> prospects;
  int count = 0;
  std::size_t room = kMaxLanes;
  prospects.reserve(3 * (last - first));
  for (int end = first; end < last; ++end) {
    const auto reach = static_cast<std::int32_t>(ends.reach[end] * kPerPixel);
    const int left = (ends.x[end] - reach) >> shift, right = (ends.x[end] + reach) >> shift,
              top = (ends.y[end] - reach) >> shift, bottom = (ends.y[end] + reach) >> shift;
    Prospect* const to = prospects.grow(count + (bottom - top + 1), count);
    for (int row = top; row <= bottom; ++row) {
      const CellIndex::Run run = cells.run(row, left, right);
      to[count] = {end, run.first, run.end};
      count += run.end > run.first, room += run.end - run.first;
    }
  }
  Buffer<float> costs;
  Buffer<std::int32_t> pairs;
  const GapColumns gaps{costs.reserve(room), pairs.reserve(2 * room), pairs.data() + room};
  std::vector<Join> joins(
      kernels<JoinKernels>().judge(ends, starts, prospects.data(), count, gaps));
  for (std::size_t k = 0; k < joins.size(); ++k) {
    const std::int32_t end = gaps.end[k], start = gaps.start[k];
    joins[k] = {gaps.cost[k] + kSpurCost * (ends.spur[end] + starts.spur[start]), ends.contour[end],
                starts.contour[start], ends.place[end], starts.place[start]};
  }
  return joins;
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
  constexpr int kChunk = 512, kFewestForThreads = 30'000;
  const bool lone = gaps == Gaps::between_lone_points;
  const int shift = kFractionBits + (lone ? 2 : 4);  // a cell is best about twice the usual reach
  const auto listed = list_ends(contours, points, gaps);
  const int count = listed.first.count;
  if (count == 0) return {};
  const CellIndex cells(count, [x = listed.first.x, y = listed.first.y, shift](std::int32_t k) {
    return CellIndex::Cell{y[k] >> shift, x[k] >> shift};
  });
  const Ends starts = listed.first.in_order(cells.order());
  // A lone point is its own end, and the cells' order is kinder to the cache.
  const Ends& ends = lone ? starts : listed.second;

  std::vector<std::vector<Join>> found(divide_up(count, kChunk));
  parallel_for(found.size(), count < kFewestForThreads ? 1 : threads, [&](Index chunk, int) {
    const auto first = static_cast<int>(chunk * kChunk);
    found[chunk] = joins_from(ends, first, std::min(count, first + kChunk), starts, cells, shift);
  });
  return cheapest_first(found);
}

}  // namespace edgefold
