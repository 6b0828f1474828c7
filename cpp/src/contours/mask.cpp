#include "contours/mask.hpp"

#include <algorithm>
#include <cmath>

#include "base/threads.hpp"

namespace edgefold {
namespace {

// NaN gives 0.
Index nearest(double place, Index size) {
  return static_cast<Index>(std::min(std::max(0.0, place + 0.5), size - 0.5));
}

}  // namespace

void draw_contours(const Contours& contours, const double* x, const double* y, Index height,
                   Index width, std::uint8_t* mask, bool all_gaps) {
  if (height < 1 || width < 1) return;
  InterruptPoll poll;
  for (std::size_t k = 0; k < contours.closed.size(); ++k) {
    const auto first = contours.offsets[k], end = contours.offsets[k + 1];
    if (first >= end) continue;
    std::int32_t from = contours.order[contours.closed[k] ? end - 1 : first];
    Index left = nearest(x[from], width), top = nearest(y[from], height);
    for (auto place = first; place < end; ++place, poll()) {
      const std::int32_t to = contours.order[place];
      const Index column = nearest(x[to], width), row = nearest(y[to], height),
                  steps = std::max(std::abs(column - left), std::abs(row - top));
      mask[row * width + column] = 1;
      if (steps > 1 && (all_gaps || contours.closed[k] ||
                        std::hypot(x[to] - x[from], y[to] - y[from]) < kTouching)) {
        for (Index step = 1; step < steps; ++step) {
          const auto between = [&](Index a, Index b) {
            return (2 * (a * (steps - step) + b * step) + steps) / (2 * steps);
          };
          mask[between(top, row) * width + between(left, column)] = 1;
        }
      }
      from = to, left = column, top = row;
    }
  }
}

}  // namespace edgefold
