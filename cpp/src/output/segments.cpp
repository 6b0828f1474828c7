#include "output/segments.hpp"

#include <algorithm>
#include <cmath>

namespace edgefold::output {
namespace {

struct Span {
  std::ptrdiff_t begin, end;
};

// The pixels of an axis whose centres lie in [low, high].
Span pixels_within(double low, double high, std::ptrdiff_t size) {
  const auto clip = [size](double v) {
    return static_cast<std::ptrdiff_t>(std::clamp(v, 0.0, static_cast<double>(size)));
  };
  return {clip(std::ceil(low)), clip(std::floor(high) + 1)};
}

}  // namespace

void Ink::add(const double* ends, Colour colour, double opacity) {
  const Canvas canvas = canvas_;
  Dab* const layer = layer_.data();
  const double x0 = ends[0], y0 = ends[1], dx = ends[2] - x0, dy = ends[3] - y0;
  const double squared_length = dx * dx + dy * dy;
  if (!std::isfinite(squared_length)) return;
  const double inverse_squared_length = squared_length > 1e-12 ? 1 / squared_length : 0;
  const double reach = stroke_width_ / 2 + 0.5;
  const double most_coverage = std::min(stroke_width_, 1.0);

  const Span rows =
      pixels_within(std::min(y0, ends[3]) - reach, std::max(y0, ends[3]) + reach, canvas.height);
  for (std::ptrdiff_t y = rows.begin; y < rows.end; ++y) {
    // Only the stretch within reach of this row matters, so a long diagonal costs its length.
    const double py = static_cast<double>(y) - y0;
    const double from = dy == 0 ? 0 : std::clamp((py - reach) / dy, 0.0, 1.0);
    const double to = dy == 0 ? 1 : std::clamp((py + reach) / dy, 0.0, 1.0);
    const Span columns = pixels_within(x0 + std::min(from * dx, to * dx) - reach,
                                       x0 + std::max(from * dx, to * dx) + reach, canvas.width);
    for (std::ptrdiff_t x = columns.begin; x < columns.end; ++x) {
      const double px = static_cast<double>(x) - x0;
      const double along = std::clamp((px * dx + py * dy) * inverse_squared_length, 0.0, 1.0);
      const double ex = px - along * dx, ey = py - along * dy;
      // The stroke's overlap with a box one pixel wide, taken across the stroke.
      const double overlap = std::min(reach - std::sqrt(ex * ex + ey * ey), most_coverage);
      const auto coverage = static_cast<std::uint8_t>(255 * opacity * std::max(0.0, overlap) + 0.5);
      Dab& dab = layer[y * canvas.width + x];
      dab = coverage >= dab.coverage ? Dab{colour, coverage} : dab;
    }
  }
}

void Ink::blend() const {
  const Canvas canvas = canvas_;
  const Dab* const layer = layer_.data();
  for (std::ptrdiff_t pixel = 0; pixel < canvas.width * canvas.height; ++pixel) {
    const Dab ink = layer[pixel];
    if (ink.coverage == 0) continue;
    for (std::size_t channel = 0; channel < 3; ++channel) {
      std::uint8_t& value = canvas.rgb[3 * pixel + channel];
      const int mixed = ink.colour[channel] * ink.coverage + value * (255 - ink.coverage);
      value = static_cast<std::uint8_t>((mixed + 127) / 255);
    }
  }
}

void draw_segments(Canvas canvas, Segments segments, double stroke_width) {
  Ink ink(canvas, stroke_width);
  for (std::size_t i = 0; i < segments.count; ++i) {
    const std::uint8_t* const colour = segments.colours + 3 * i;
    ink.add(segments.ends + 4 * i, {colour[0], colour[1], colour[2]});
  }
  ink.blend();
}

}  // namespace edgefold::output
