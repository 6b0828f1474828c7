#include "contours/joins.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "base/threads.hpp"
#include "contours/tuning.hpp"
#include "image/tile.hpp"

namespace edgefold {
namespace {

using namespace tuning;

constexpr const char* kNotOfOneImage =
    "contours need finite points of one image, with directions in (-pi, pi]";

// Places are in fixed point, from the first point.
constexpr int kFractionBits = 8, kPerPixel = 1 << kFractionBits;

std::int32_t to_fixed(double offset) {
  constexpr double kLongestSide = 1 << 21;
  if (!(std::abs(offset) < kLongestSide)) throw std::invalid_argument(kNotOfOneImage);
  return static_cast<std::int32_t>(offset * kPerPixel);
}

// Good to 0.001 from -pi to pi.
float rough_sin(float angle) {
  const float parabola = angle * (1.2732395f - 0.4052847f * std::abs(angle));
  return parabola * (0.775f + 0.225f * std::abs(parabola));
}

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
              y = rough_sin(float{kHalfTurn / 2} - std::abs(direction)) +
                  inward * static_cast<float>(points.y[inner] - points.y[i]),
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

using Pair = std::pair<const End*, const End*>;

// Starts by their cells. Cells side by side have slots side by side, and rows are hashed, so that
// neither memory nor time depends on the image's area.
class Grid {
 public:
  // A cell's side is 2 to the `cell_bits` px, and is best about twice the usual reach.
  Grid(const End* starts, int count, int cell_bits) : shift_(cell_bits + kFractionBits) {
    for (int k = 0; k < count; ++k)
      left_ = std::min(left_, starts[k].x >> shift_),
      right_ = std::max(right_, starts[k].x >> shift_);
    while (mask_ < 2u * count) mask_ = 2 * mask_ + 1;
    firsts_.resize(std::size_t{mask_} + (right_ - left_) + 3);
    const auto slot = [&](const End& start) {
      return slot_of(start.y >> shift_, start.x >> shift_);
    };
    for (int k = 0; k < count; ++k) ++firsts_[slot(starts[k]) + 2];
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    End* const sorted = sorted_.reserve(count + kAtOnce);
    std::fill_n(sorted + count, kAtOnce, End{});
    for (int k = 0; k < count; ++k) sorted[firsts_[slot(starts[k]) + 1]++] = starts[k];
  }

  const End* sorted() const { return sorted_.data(); }

  // Appends the starts within reach of the end, and returns the new `size`. Most cells have few,
  // and no branch could foresee how many.
  std::size_t near(const End& end, Buffer<Pair>& pairs, std::size_t size) const {
    const auto reach = static_cast<std::int64_t>(end.reach * kPerPixel);
    const auto column = [&](std::int64_t x) { return std::clamp<int>(x >> shift_, left_, right_); };
    const int left = column(end.x - reach), right = column(end.x + reach);
    const std::int64_t x = end.x, y = end.y;
    for (int row = (y - reach) >> shift_, bottom = (y + reach) >> shift_; row <= bottom; ++row) {
      const End *start = sorted() + firsts_[slot_of(row, left)],
                *const last = sorted() + firsts_[slot_of(row, right) + 1];
      Pair* const to = pairs.grow(size + (last - start) + kAtOnce, size);
      do {
        EDGEFOLD_UNROLL(4)
        for (int k = 0; k < kAtOnce; ++k, ++start) {
          const std::int64_t dx = start->x - x, dy = start->y - y;
          to[size] = {&end, start};
          size += (start < last) & (dx * dx + dy * dy < reach * reach);
        }
      } while (start < last);
    }
    return size;
  }

 private:
  static constexpr int kAtOnce = 4;

  std::size_t slot_of(std::uint32_t row, int column) const {
    return std::size_t{row * 0x9E3779B1u & mask_} + (column - left_);
  }

  int shift_, left_ = 0, right_ = 0;
  std::uint32_t mask_ = 1;
  std::vector<std::int32_t> firsts_;
  Buffer<End> sorted_;
};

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
  const Grid starts(listed.data(), count, lone ? 2 : 4);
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
