#include "contours/gaps.hpp"

#include <numeric>

#include "base/threads.hpp"
#include "contours/links.hpp"

namespace edgefold {
namespace {

constexpr float kWidestGap = 4.5f;       // px: three missing points in a line, or two on a diagonal
constexpr float kSharpestTurn = -0.45f;  // its cosine: 117 degrees, across the gap at a corner
constexpr int kCell = 9;                 // px; a gap then reaches no more than 2 x 2 cells

// Good to 0.001 from -pi to pi.
float rough_sin(float angle) {
  const float parabola = angle * (1.2732395f - 0.4052847f * std::abs(angle));
  return parabola * (0.775f + 0.225f * std::abs(parabola));
}

struct End {
  double x, y;
  float ahead_x, ahead_y;
  std::int32_t index;
};

End end_at(const OrientedPoints& points, std::int32_t i) {
  const float direction = points.direction[i];
  return {points.x[i], points.y[i], rough_sin(direction),
          rough_sin(float{kHalfTurn / 2} - std::abs(direction)), i};
}

// The loose starts, sorted by a hash of their cell. Cells side by side have slots side by side.
class Starts {
 public:
  Starts(const OrientedPoints& points, const std::vector<std::int32_t>& indices)
      : left_(points.x[0] - kOrigin), top_(points.y[0] - kOrigin) {
    std::size_t slots = 16;
    while (slots < 2 * indices.size()) slots *= 2;
    mask_ = slots - 1;
    firsts_.resize(slots + 3);
    for (const std::int32_t i : indices) ++firsts_[slot(points.x[i], points.y[i]) + 2];
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    End* const sorted = sorted_.reserve(indices.size() + kAtOnce);
    std::fill_n(sorted + indices.size(), kAtOnce, End{});
    for (const std::int32_t i : indices)
      sorted[firsts_[slot(points.x[i], points.y[i]) + 1]++] = end_at(points, i);
  }

  // Appends those within kWidestGap of the end, and returns the new `size`. Most cells have few,
  // and no branch could foresee how many.
  std::size_t near(const End& end, Buffer<std::pair<const End*, const End*>>& pairs,
                   std::size_t size) const {
    for (const double y : {end.y - kWidestGap, end.y + kWidestGap}) {
      const std::size_t left = slot(end.x - kWidestGap, y);
      const auto take = [&](const End* start, const End* last) {
        auto* const to = pairs.grow(size + (last - start) + kAtOnce, size);
        do {
          EDGEFOLD_UNROLL(4)
          for (int k = 0; k < kAtOnce; ++k, ++start) {
            const double dx = start->x - end.x, dy = start->y - end.y;
            to[size] = {&end, start};
            size += (start < last) & (dx * dx + dy * dy <= kWidestGap * kWidestGap);
          }
        } while (start < last);
      };
      take(sorted_.data() + firsts_[left], sorted_.data() + firsts_[left + 2]);
      if (left == mask_) take(sorted_.data(), sorted_.data() + firsts_[1]);
    }
    return size;
  }

 private:
  static constexpr int kAtOnce = 3;
  static constexpr double kOrigin = 1 << 22;  // px; farther than points can lie apart

  std::size_t slot(double x, double y) const {
    const auto cell = [](double place) {
      return static_cast<std::uint32_t>(place * (1.0 / kCell));
    };
    return (cell(x - left_) + cell(y - top_) * 0x9E3779B1u) & mask_;
  }

  double left_, top_;
  std::size_t mask_;
  std::vector<std::int32_t> firsts_;
  Buffer<End> sorted_;
};

struct Join {
  static constexpr int kDigitBits = 10;
  static constexpr float kCostUnit = 8.0f / (1 << 2 * kDigitBits);
  std::int32_t cost, from, to;
};

// Fills in `join`, and returns whether `start` is ahead and faces a like way.
bool consider(const End& end, const End& start, Join& join) {
  const auto dx = static_cast<float>(start.x - end.x), dy = static_cast<float>(start.y - end.y);
  const float gap = std::sqrt(dx * dx + dy * dy),
              turn = end.ahead_x * start.ahead_x + end.ahead_y * start.ahead_y;
  const float leaving = dx * end.ahead_x + dy * end.ahead_y,
              arriving = dx * start.ahead_x + dy * start.ahead_y;
  // Both must go forward, and more so than sideways by a margin that allows for scatter.
  const bool forward = (leaving + arriving > 0) & (leaving + arriving > gap - 1) &
                       (leaving > -0.5f) & (arriving > -0.5f);
  // Points closer than their scatter have no order to speak of.
  const bool coincide = (gap < 0.75f) & (end.index != start.index);
  join = {
      static_cast<std::int32_t>((gap + 0.5f * (1.01f - turn) + !forward) * (1 / Join::kCostUnit)),
      end.index, start.index};
  return (forward | coincide) & (turn > kSharpestTurn);
}

// Stable, by two digits.
void sort_by_cost(std::vector<Join>& joins) {
  constexpr int kDigits = 1 << Join::kDigitBits;
  std::vector<Join> spare(joins.size());
  for (const int shift : {0, Join::kDigitBits}) {
    stop_if_interrupted();
    std::size_t firsts[kDigits + 1] = {};
    for (const Join& join : joins) ++firsts[(join.cost >> shift & (kDigits - 1)) + 1];
    std::partial_sum(firsts, firsts + kDigits, firsts);
    for (const Join& join : joins) spare[firsts[join.cost >> shift & (kDigits - 1)]++] = join;
    joins.swap(spare);
  }
}

}  // namespace

void cross_gaps(const OrientedPoints& points, Links links, int threads) {
  constexpr Index kChunk = 512;
  const auto [next, previous] = links;
  const std::vector<std::int32_t> ends = unlinked(next, points.count);
  if (ends.empty()) return;
  const Starts starts(points, unlinked(previous, points.count));
  std::vector<std::vector<Join>> found(divide_up(ends.size(), kChunk));
  // With few ends, one thread is quicker than waking the others.
  parallel_for(found.size(), ends.size() < 30'000 ? 1 : threads, [&](Index chunk, int) {
    End own[kChunk];
    const Index count = std::min<Index>(kChunk, ends.size() - chunk * kChunk);
    for (Index e = 0; e < count; ++e) own[e] = end_at(points, ends[chunk * kChunk + e]);
    Buffer<std::pair<const End*, const End*>> pairs;
    pairs.reserve(4 * kChunk);
    std::size_t size = 0, kept = 0;
    for (Index e = 0; e < count; ++e) size = starts.near(own[e], pairs, size);
    std::vector<Join>& joins = found[chunk];
    joins.resize(size);
    for (std::size_t k = 0; k < size; ++k)
      kept += consider(*pairs.data()[k].first, *pairs.data()[k].second, joins[kept]);
    joins.resize(kept);
  });

  std::vector<Join> joins;
  for (const auto& some : found) joins.insert(joins.end(), some.begin(), some.end());
  sort_by_cost(joins);
  InterruptPoll poll;
  for (const auto& [cost, from, to] : joins) {
    poll();
    if (next[from] != from || previous[to] != to || next[to] == from) continue;
    next[from] = to;
    previous[to] = from;
  }
}

}  // namespace edgefold
