#include "contours/links.hpp"

#include <numeric>
#include <stdexcept>
#include <utility>

#include "base/threads.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {
namespace {

constexpr int kBandRows = 16;
constexpr int kFewestForThreads = 50'000;  // points; below it, one thread is quicker
constexpr int kLongestSide = 1 << 21;

// Pixels are counted so that the first point's is kLongestSide.
double origin_for(double first) { return kLongestSide + 0.5 - std::floor(first + 0.5); }

// NaN, and whatever is too far, gives 0 or twice kLongestSide.
int pixel_of(double place, double origin) {
  const double pixel = place + origin;
  return static_cast<int>(pixel > 0 ? pixel < 2 * kLongestSide ? pixel : 2 * kLongestSide : 0);
}

}  // namespace

ContourLinks::ContourLinks(const OrientedPoints& points) : points_(points) {
  const std::size_t room = points.count + kMaxLanes;
  links_.reserve(2 * room + 1);
  Buffer<std::int32_t> loose;
  loose_ = kernels<ChainKernels>().link_in_order(points, links(), loose.reserve(room));
  sort_by_row(loose.data());
}

// The other points are near these, so they need no check.
void ContourLinks::sort_by_row(const std::int32_t* loose) {
  struct Pixel {
    std::int32_t column, row, heading;
  };
  Buffer<Pixel> memory;
  Pixel* const pixels = memory.reserve(loose_);
  int left = kLongestSide, right = left, top = left, bottom = left;
  const double column_origin = origin_for(points_.x[0]), row_origin = origin_for(points_.y[0]);
  bool sound = true;
  for (int k = 0; k < loose_; ++k) {
    const std::int32_t i = loose[k], column = pixel_of(points_.x[i], column_origin),
                       row = pixel_of(points_.y[i], row_origin);
    if (!(sound = std::abs(points_.direction[i]) < 3.2f)) break;
    pixels[k] = {column, row,
                 static_cast<int>(points_.direction[i] * float{key::kTurn / (2 * kHalfTurn)} +
                                  (key::kTurn + 0.5f)) &
                     (key::kTurn - 1)};
    left = std::min(left, column), right = std::max(right, column), top = std::min(top, row),
    bottom = std::max(bottom, row);
  }
  if (!sound || std::max(right - left, bottom - top) >= kLongestSide) {
    throw std::invalid_argument(
        "contours need finite points of one image, with directions in (-pi, pi]");
  }
  width_ = right - left + 1, height_ = bottom - top + 1;

  row_starts_.assign(height_ + 2, 0);
  for (int k = 0; k < loose_; ++k) ++row_starts_[pixels[k].row - top + 2];
  std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
  Placed* const by_row = by_row_.reserve(loose_);
  for (int k = 0; k < loose_; ++k) {
    by_row[row_starts_[pixels[k].row - top + 1]++] = {
        loose[k], (pixels[k].column - left) << key::kColumn | pixels[k].heading};
  }
}

void ContourLinks::link_band(int top, Scratch& scratch, Links choices) const {
  constexpr int kReach = PointMap::kReach;
  const int base = start_of(top - kReach), count = start_of(top + kBandRows + kReach) - base;
  const int first = start_of(top) - base, last = start_of(top + kBandRows) - base;
  if (first == last) return;
  if (count >= PointMap::kMostPoints) throw std::length_error("too many points in a few rows");

  const int stride = width_ + 2 * kReach, room = count + kMaxLanes;
  scratch.map.resize((kBandRows + 2 * kReach) * static_cast<std::size_t>(stride));
  std::int32_t* const map = scratch.map.data();
  std::int32_t *const pixel = scratch.memory.grow(4 * static_cast<std::size_t>(room), 0),
                      *const entry = pixel + room, *const next = entry + room,
                      *const previous = next + room;
  const Placed* const placed = by_row_.data() + base;
  for (int y = 0; y < kBandRows + 2 * kReach; ++y) {
    const int origin = y * stride + kReach, row = top - kReach + y;
    for (int i = start_of(row) - base, end = start_of(row + 1) - base; i < end; ++i) {
      pixel[i] = origin + (placed[i].column_and_heading >> key::kColumn);
      entry[i] = (i + 1) << PointMap::kTagBits | (placed[i].column_and_heading & (key::kTurn - 1));
    }
  }
  EDGEFOLD_UNROLL(4)
  for (int i = 0; i < count; ++i) map[pixel[i]] = entry[i];
  kernels<ChainKernels>().link({map, stride}, {pixel + first, entry + first}, first, last - first,
                               {next + first, previous + first});
  EDGEFOLD_UNROLL(4)
  for (int i = 0; i < count; ++i) map[pixel[i]] = 0;
  for (int i = first; i < last; ++i)
    choices.next[base + i] = base + next[i], choices.previous[base + i] = base + previous[i];
}

void ContourLinks::link_touching(int threads) {
  Buffer<std::int32_t> memory;
  const Links choices{memory.reserve(2 * static_cast<std::size_t>(loose_)),
                      memory.data() + loose_};  // by place in by_row_
  if (loose_ < kFewestForThreads) threads = 1;
  std::vector<Scratch> scratch(threads);
  parallel_for(divide_up(height_, kBandRows), threads, [&](Index band, int thread) {
    link_band(static_cast<int>(band) * kBandRows, scratch[thread], choices);
  });
  const auto [next, previous] = links();
  for (int k = 0; k < loose_; ++k) {
    if (choices.next[k] == k || choices.previous[choices.next[k]] != k) continue;
    const std::int32_t from = by_row_.data()[k].index, to = by_row_.data()[choices.next[k]].index;
    if (next[from] == from && previous[to] == to) next[from] = to, previous[to] = from;
  }
}

void ContourLinks::free_neighbours_of_strays() {
  const auto [next, previous] = links();
  std::vector<std::int32_t> strays = unlinked(next, points_.count);
  strays.erase(std::remove_if(strays.begin(), strays.end(),
                              [previous = previous](int i) { return previous[i] != i; }),
               strays.end());
  stop_if_interrupted();
  if (strays.empty()) return;

  // The pixels around each stray, chained by their hash.
  const double *const x = points_.x, *const y = points_.y, column_origin = origin_for(x[0]),
                      row_origin = origin_for(y[0]);
  std::size_t slots = 1 << 14;
  while (slots < 32 * strays.size()) slots *= 2;
  const auto slot = [mask = slots - 1](std::uint32_t column, std::uint32_t row) {
    return (column + row * 0x9E3779B1u) & mask;
  };
  std::vector<std::int32_t> heads(slots, -1), chained(9 * strays.size());
  for (std::size_t k = 0; k < chained.size(); ++k) {
    const std::int32_t stray = strays[k / 9];
    chained[k] = std::exchange(heads[slot(pixel_of(x[stray], column_origin) + k % 3 - 1,
                                          pixel_of(y[stray], row_origin) + k / 3 % 3 - 1)],
                               static_cast<std::int32_t>(k));
  }

  InterruptPoll poll;
  for (std::int32_t i = 0, count = points_.count; i < count; ++i, poll()) {
    const auto column = static_cast<int>(x[i] + column_origin),
               row = static_cast<int>(y[i] + row_origin);
    for (std::int32_t k = heads[slot(column, row)]; k >= 0; k = chained[k]) {
      const std::int32_t stray = strays[k / 9];
      if (std::max(std::abs(x[i] - x[stray]), std::abs(y[i] - y[stray])) >= 2) continue;
      if (std::cos(points_.direction[i] - points_.direction[stray]) < 0.5f) continue;
      const std::int32_t after = std::exchange(next[i], i), before = std::exchange(previous[i], i);
      previous[after] = after, next[before] = before;
    }
  }
}

std::vector<std::int32_t> unlinked(const std::int32_t* links, std::int32_t count) {
  Buffer<std::int32_t> memory;
  std::int32_t* const first = memory.reserve(count + kMaxLanes);
  return {first, first + kernels<ChainKernels>().list_unlinked(links, count, first)};
}

}  // namespace edgefold
