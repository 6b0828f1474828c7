#include "contours/contours.hpp"

#include "base/threads.hpp"
#include "contours/gaps.hpp"
#include "contours/links.hpp"
#include "contours/mending.hpp"

namespace edgefold {
namespace {

// Walking a contour marks its points, and what the open ones leave unmarked is closed.
Contours walk(Links links, std::int32_t count) {
  constexpr std::int32_t kWalked = -1;
  Contours contours;
  std::int32_t *const order = contours.order.reserve(count), walked = 0;
  const auto follow = [&](std::int32_t i, bool closed) {
    for (; links.previous[i] != kWalked; i = links.next[i]) {
      // Points from the detector are mostly in order already, and then no step waits for the last.
      for (; links.next[i] == i + 1 && links.previous[i + 1] != kWalked; ++i)
        links.previous[order[walked++] = i] = kWalked;
      links.previous[order[walked++] = i] = kWalked;
    }
    contours.offsets.push_back(walked);
    contours.closed.push_back(closed);
  };
  for (const std::int32_t first : unlinked(links.previous, count)) follow(first, false);
  for (std::int32_t first = 0; first < count && walked < count; ++first) {
    if (links.previous[first] != kWalked) follow(first, true);
  }
  return contours;
}

}  // namespace

Contours trace_contours(const OrientedPoints& points, int threads) {
  if (points.count == 0) return {};
  threads = thread_count(threads);
  ContourLinks links(points);
  links.link_touching(threads);
  links.free_neighbours_of_strays();
  cross_gaps(points, links.links(), threads);
  stop_if_interrupted();
  return mend(walk(links.links(), points.count), points);
}

}  // namespace edgefold
