#include "output/segments.hpp"

#include <algorithm>
#include <cmath>

namespace edgefold::output {

Ink::Ink(Canvas canvas, double stroke_width)
    : rgb_(canvas.rgb), stroke_width_(static_cast<float>(stroke_width)) {
  const std::ptrdiff_t stride = round_up(canvas.width + kInkedSide, kMaxLanes);
  dabs_ = {memory_.zeroed(stride * (canvas.height + kInkedSide)), canvas.width, canvas.height,
           stride};
}

void draw_segments(Canvas canvas, Segments segments, double stroke_width) {
  Ink ink(canvas, stroke_width);
  const double longest_piece = 2 * (kInkedSide + stroke_width),
               radius = std::hypot(canvas.width, canvas.height) / 2 + stroke_width + 1;
  for (std::size_t i = 0; i < segments.count; ++i) {
    const double* const ends = segments.ends + 4 * i;
    const std::uint8_t* const rgb = segments.colours + 3 * i;
    const double dx = ends[2] - ends[0], dy = ends[3] - ends[1],
                 length = std::sqrt(dx * dx + dy * dy);
    if (!std::isfinite(length)) continue;
    const double along_x = length > 1e-6 ? dx / length : 1,
                 along_y = length > 1e-6 ? dy / length : 0;
    // Only the stretch that passes the canvas is drawn, and in pieces, so it costs its length.
    const double nearest = (canvas.width / 2.0 - ends[0]) * along_x +
                           (canvas.height / 2.0 - ends[1]) * along_y,
                 from = std::max(0.0, nearest - radius),
                 seen = std::min(std::min(length, nearest + radius) - from, 2 * radius);
    if (!(seen >= 0)) continue;
    const int pieces = 1 + static_cast<int>(seen / longest_piece);
    const double half = seen / (2 * pieces);
    const Stroke stroke{static_cast<float>(along_x), static_cast<float>(along_y),
                        static_cast<float>(half), packed_colour(rgb[0], rgb[1], rgb[2])};
    for (int piece = 0; piece < pieces; ++piece) {
      const double middle = from + (2 * piece + 1) * half;
      ink.add(ends[0] + middle * along_x, ends[1] + middle * along_y, stroke);
    }
  }
  ink.blend();
}

}  // namespace edgefold::output
