#include "contours/contours.hpp"

#include <numeric>

#include "base/threads.hpp"
#include "contours/joins.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {
namespace {

// The runs of points that already follow each other.
Contours chains_in(const OrientedPoints& points) {
  Buffer<std::int32_t> memory;
  std::int32_t* const ends = memory.reserve(points.count + kMaxLanes);
  const int count = kernels<ChainKernels>().find_chain_ends(points, ends);
  Contours chains;
  chains.order.resize(points.count);
  std::iota(chains.order.begin(), chains.order.end(), 0);
  chains.offsets.insert(chains.offsets.end(), ends, ends + count);
  chains.closed.resize(count);
  return chains;
}

bool are_out_of_order(const Contours& chains) {
  return 4 * chains.closed.size() > chains.order.size();
}

// Makes each join whose two contours are still free. What a join cuts off becomes a contour.
Contours joined(Contours contours, const std::vector<Join>& joins) {
  if (joins.empty()) return contours;
  struct Piece {
    std::int32_t first, last;  // in `order`, inclusive
    std::int32_t next = -1;
    bool follows = false, done = false;
  };
  std::vector<Piece> pieces(contours.closed.size());
  for (std::int32_t k = 0; k < static_cast<std::int32_t>(pieces.size()); ++k) {
    pieces[k] = {static_cast<std::int32_t>(contours.offsets[k]),
                 static_cast<std::int32_t>(contours.offsets[k + 1] - 1),
                 contours.closed[k] ? k : -1, contours.closed[k] != 0};
  }

  InterruptPoll poll;
  for (const Join& join : joins) {
    poll();
    const Piece from = pieces[join.from], to = pieces[join.to];
    if (from.next >= 0 || to.follows) continue;
    const bool loops = join.from == join.to || to.next == join.from;
    if (loops && from.last - from.first + to.last - to.first < 3)
      continue;  // it would enclose nothing
    pieces[join.from].last = join.last, pieces[join.from].next = join.to;
    pieces[join.to].first = join.first, pieces[join.to].follows = true;
    if (join.last < from.last) pieces.push_back({join.last + 1, from.last});
    if (to.first < join.first) pieces.push_back({to.first, join.first - 1});
  }

  Contours result;
  result.order.reserve(contours.order.size());
  result.offsets.reserve(pieces.size() + 1), result.closed.reserve(pieces.size());
  // Most pieces still lie side by side, and are copied together.
  std::int32_t first = 0, end = 0;
  const auto copy = [&] {
    result.order.insert(result.order.end(), contours.order.begin() + first,
                        contours.order.begin() + end);
  };
  for (const bool closed : {false, true}) {
    for (std::int32_t start = 0; start < static_cast<std::int32_t>(pieces.size()); ++start) {
      if (pieces[start].done || pieces[start].follows != closed) continue;
      for (std::int32_t k = start; k >= 0 && !pieces[k].done; k = pieces[k].next, poll()) {
        pieces[k].done = true;
        if (pieces[k].first != end) copy(), first = pieces[k].first;
        end = pieces[k].last + 1;
      }
      result.offsets.push_back(result.order.size() + (end - first));
      result.closed.push_back(closed);
    }
  }
  copy();
  return result;
}

}  // namespace

Contours trace_contours(const OrientedPoints& points, int threads) {
  if (points.count == 0) return {};
  Contours contours = chains_in(points);
  const auto cross = [&](Gaps gaps) {
    const std::vector<Join> joins = find_joins(contours, points, gaps, thread_count(threads));
    contours = joined(std::move(contours), joins);
  };
  if (are_out_of_order(contours)) cross(Gaps::between_lone_points);
  cross(Gaps::between_ends);
  cross(Gaps::behind_spurs);
  return contours;
}

Contours trace_chains(const OrientedPoints& points, int threads) {
  if (points.count == 0) return {};
  Contours chains = chains_in(points);
  if (are_out_of_order(chains)) return trace_contours(points, threads);
  return chains;
}

}  // namespace edgefold
