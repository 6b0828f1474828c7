#include "edges/contour_links.hpp"

#include <numeric>
#include <optional>
#include <stdexcept>
#include <utility>

#include "edges/rough_normal.hpp"
#include "image/parallel.hpp"
#include "kernels/isa.hpp"

namespace edgefold {
namespace {

constexpr int kBandRows = 16;
constexpr int kMapMargin = 2;  // columns
constexpr double kLongestSide = 1 << 21;
constexpr float kWidestGap = 4.5f;       // px: three missing points in a line, or two on a diagonal
constexpr float kSharpestTurn = -0.45f;  // its cosine: 117 degrees, across the gap at a corner
constexpr int kCell = 9;                 // px; a gap then reaches no more than 2 x 2 cells

struct Join {
  float cost;
  std::int32_t from, to;
};

}  // namespace

ContourLinks::ContourLinks(const OrientedPoints& points) : points_(points) {
  const std::int32_t count = points.count;
  double low_x = points.x[0], high_x = low_x, low_y = points.y[0], high_y = low_y;
  bool sound = true;
  for (std::int32_t i = 0; i < count; ++i) {
    low_x = std::min(low_x, points.x[i]), high_x = std::max(high_x, points.x[i]);
    low_y = std::min(low_y, points.y[i]), high_y = std::max(high_y, points.y[i]);
    sound &= (points.x[i] + points.y[i] == points.x[i] + points.y[i]) &
             (std::abs(points.direction[i]) < 3.2f);
  }
  if (!sound || !(high_x - low_x < kLongestSide && high_y - low_y < kLongestSide)) {
    throw std::invalid_argument(
        "contours need finite points of one image, with directions in (-pi, pi]");
  }
  left_ = std::floor(low_x + 0.5) - 0.5, top_ = std::floor(low_y + 0.5) - 0.5;
  width_ = static_cast<int>(high_x - left_) + 1, height_ = static_cast<int>(high_y - top_) + 1;

  row_starts_.assign(height_ + 2, 0);
  for (std::int32_t i = 0; i < count; ++i) ++row_starts_[static_cast<int>(points.y[i] - top_) + 2];
  std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
  original.resize(count);
  table_.resize(count);
  for (std::int32_t i = 0; i < count; ++i) {
    const int row = static_cast<int>(points.y[i] - top_), rank = row_starts_[row + 1]++,
              column = static_cast<int>(points.x[i] - left_);
    original[rank] = i;
    table_[rank] = {column, row, static_cast<float>(points.x[i] - left_ - column),
                    static_cast<float>(points.y[i] - top_ - row), points.direction[i]};
  }
}

void ContourLinks::link_band(int top, std::vector<std::int32_t>& map, Buffer<std::int32_t>& scratch,
                             Links choices) const {
  const auto start_of = [&](int row) { return row_starts_[std::clamp(row, 0, height_)]; };
  const int base = start_of(top - 1), count = start_of(top + kBandRows + 1) - base;
  const int first = start_of(top) - base, last = start_of(top + kBandRows) - base;
  if (first == last) return;
  if (count >= PointMap::kMostPoints) throw std::length_error("too many points in a few rows");

  const int stride = width_ + 2 * kMapMargin, size = count + kMaxLanes;
  map.resize((kBandRows + 4) * static_cast<std::size_t>(stride));
  std::int32_t* const entries = map.data() + kMapMargin;
  std::int32_t* const pixel = scratch.reserve(4 * static_cast<std::size_t>(size));
  const Links local{pixel + 2 * size, pixel + 3 * size};
  for (int i = 0; i < count; ++i) {
    const Placed& at = table_[base + i];
    pixel[i] = (at.row - top + 2) * stride + at.column;
    entries[pixel[i]] = pixel[size + i] =
        (i + 1) << 6 | (static_cast<int>(at.direction * float{16 / M_PI} + 32) & 31);
  }
  kernels<ChainKernels>().link({entries, stride}, {pixel + first, pixel + size + first}, first,
                               last - first, {local.next + first, local.previous + first});
  for (int i = 0; i < count; ++i) entries[pixel[i]] = 0;
  for (int i = first; i < last; ++i) {
    choices.next[base + i] = base + local.next[i];
    choices.previous[base + i] = base + local.previous[i];
  }
}

void ContourLinks::link_touching(int threads) {
  const int count = points_.count, padded = static_cast<int>(round_up(count, kMaxLanes));
  Buffer<std::int32_t> memory;
  const Links choices{memory.reserve(2 * static_cast<std::size_t>(padded)), memory.data() + padded};
  for (int i = count; i < padded; ++i) choices.next[i] = choices.previous[i] = i;
  std::vector<std::vector<std::int32_t>> maps(threads);
  std::vector<Buffer<std::int32_t>> scratch(threads);
  parallel_for(divide_up(height_, kBandRows), threads, [&](Index band, int thread) {
    link_band(static_cast<int>(band) * kBandRows, maps[thread], scratch[thread], choices);
  });
  next.resize(padded);
  previous.resize(padded);
  kernels<ChainKernels>().agree(choices, 0, padded, {next.data(), previous.data()});
}

void ContourLinks::free_neighbours_of_strays() {
  std::vector<std::int32_t> strays;
  for (std::int32_t i = 0; i < points_.count; ++i) {
    if (next[i] == previous[i] && next[i] == i) strays.push_back(i);
  }
  for (const std::int32_t stray : strays) {
    const int row = static_cast<int>(table_[stray].row);
    for (int i = row_starts_[std::max(row - 1, 0)]; i < row_starts_[std::min(row + 2, height_)];
         ++i) {
      if (std::abs(table_[i].column - table_[stray].column) > 1) continue;
      if (std::cos(table_[i].direction - table_[stray].direction) < 0.5f) continue;
      previous[next[i]] = next[i];
      next[previous[i]] = previous[i];
      next[i] = previous[i] = i;
    }
  }
}

struct ContourLinks::End {
  std::int32_t index;
  float ahead_x, ahead_y;
  double x, y;  // from the bounding box's corner

  // Nothing if `start` is not near, ahead and facing a like way.
  std::optional<float> cost_to(const End& start) const {
    const auto dx = static_cast<float>(start.x - x), dy = static_cast<float>(start.y - y);
    const float gap = std::sqrt(dx * dx + dy * dy),
                turn = ahead_x * start.ahead_x + ahead_y * start.ahead_y;
    const float leaving = dx * ahead_x + dy * ahead_y,
                arriving = dx * start.ahead_x + dy * start.ahead_y;
    // Both must go forward, and more so than sideways by a margin that allows for scatter.
    const bool forward =
        (leaving + arriving > std::max(gap - 1.0f, 0.0f)) & (std::min(leaving, arriving) > -0.5f);
    // Points closer than their scatter have no order to speak of.
    const bool coincide = (gap < 0.75f) & (index != start.index);
    if (!((gap <= kWidestGap) & (forward | coincide) & (turn > kSharpestTurn))) return std::nullopt;
    return gap + 0.5f * (1 - turn) + (forward ? 0 : 1);
  }
};

std::vector<std::int32_t> ContourLinks::unlinked(const std::vector<std::int32_t>& links) const {
  Buffer<std::int32_t> memory;
  std::int32_t* const first = memory.reserve(points_.count + 1);
  std::int32_t* last = first;
  for (std::int32_t i = 0; i < points_.count; last += links[i] == i, ++i) *last = i;
  return {first, last};
}

ContourLinks::End ContourLinks::end_at(std::int32_t i) const {
  const Placed& at = table_[i];
  return {i, rough_sin(at.direction), rough_sin(float{M_PI / 2} - std::abs(at.direction)),
          1.0 * at.column + at.dx, 1.0 * at.row + at.dy};
}

void ContourLinks::join_ends(int threads) {
  // The starts, chained by the hash of their cell.
  std::vector<End> starts;
  for (const std::int32_t i : unlinked(previous)) starts.push_back(end_at(i));
  std::size_t slots = 16;
  while (slots < 4 * starts.size()) slots *= 2;
  const auto cell = [](double at) { return static_cast<std::uint32_t>(at + kCell) / kCell; };
  const auto slot = [&](std::uint32_t x, std::uint32_t y) {
    return (x + y * 0x9E3779B1u) & (slots - 1);
  };
  std::vector<std::int32_t> heads(slots, -1), chained(starts.size());
  for (std::size_t k = 0; k < starts.size(); ++k) {
    chained[k] = std::exchange(heads[slot(cell(starts[k].x), cell(starts[k].y))],
                               static_cast<std::int32_t>(k));
  }

  constexpr Index kChunk = 512;
  const std::vector<std::int32_t> ends = unlinked(next);
  std::vector<std::vector<Join>> found(divide_up(ends.size(), kChunk));
  parallel_for(found.size(), threads, [&](Index chunk, int) {
    for (Index e = chunk * kChunk; e < std::min<Index>((chunk + 1) * kChunk, ends.size()); ++e) {
      const End end = end_at(ends[e]);
      const std::uint32_t left = cell(end.x - kWidestGap), top = cell(end.y - kWidestGap);
      for (std::uint32_t corner = 0; corner < 4; ++corner) {
        for (std::int32_t k = heads[slot(left + corner % 2, top + corner / 2)]; k >= 0;
             k = chained[k]) {
          if (const auto cost = end.cost_to(starts[k]))
            found[chunk].push_back({*cost, end.index, starts[k].index});
        }
      }
    }
  });

  std::vector<Join> joins;
  for (const auto& some : found) joins.insert(joins.end(), some.begin(), some.end());
  std::stable_sort(joins.begin(), joins.end(),
                   [](const Join& a, const Join& b) { return a.cost < b.cost; });
  for (const auto& [cost, from, to] : joins) {
    if (next[from] != from || previous[to] != to || next[to] == from) continue;
    next[from] = to;
    previous[to] = from;
  }
}

}  // namespace edgefold
