// The loops of fixed length are there for the compiler to turn into vectors.
#include "output/segments.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace edgefold::output {
namespace {

using Size = std::ptrdiff_t;

constexpr int kTile = 4;  // a square of this side holds the stroke of an edge point, unenlarged
constexpr int kRun = 16;  // pixels that are blended at once

struct Span {
  Size begin, end;
};

// The pixels of an axis whose centres lie in (middle - radius, middle + radius]. NaN has none.
Span pixels_within(double middle, double radius, Size size) {
  const auto next = [size](double v) {
    return static_cast<Size>(std::min(std::max(0.0, v + 1), static_cast<double>(size)));
  };
  return {next(middle - radius), next(middle + radius)};
}

// As std::max and std::min, whose references keep GCC from using vectors.
float larger(float a, float b) { return a > b ? a : b; }
float smaller(float a, float b) { return a < b ? a : b; }

void blend_run(const std::uint32_t* dabs, std::uint8_t* rgb) {
  std::uint8_t colours[3 * kRun + 1], coverages[3 * kRun + 1];
  for (int k = 0; k < kRun; ++k) {
    const std::uint32_t thrice = (dabs[k] >> 24) * 0x010101;
    std::memcpy(colours + 3 * k, dabs + k, 4), std::memcpy(coverages + 3 * k, &thrice, 4);
  }
  for (int k = 0; k < 3 * kRun; ++k) {
    const std::uint16_t mixed = colours[k] * coverages[k] + rgb[k] * (255 - coverages[k]) + 127;
    rgb[k] = static_cast<std::uint8_t>(mixed / 255);
  }
}

}  // namespace

Ink::Ink(Canvas canvas, double stroke_width)
    : canvas_(canvas),
      stroke_width_(static_cast<float>(stroke_width)),
      stride_(round_up(canvas.width + kTile, kRun)) {
  layer_.zeroed(stride_ * (canvas.height + kTile));
}

void Ink::add(double x, double y, Stroke stroke, float opacity) {
  const float reach = stroke_width_ / 2 + 0.5f, most_overlap = std::min(stroke_width_, 1.0f);
  const auto [along_x, along_y, half_length, colour] = stroke;
  const Span columns = pixels_within(x, half_length * std::abs(along_x) + reach, canvas_.width),
             rows = pixels_within(y, half_length * std::abs(along_y) + reach, canvas_.height);
  for (Size top = rows.begin; top < rows.end; top += kTile) {
    for (Size left = columns.begin; left < columns.end; left += kTile) {
      const auto first_x = static_cast<float>(left - x), first_y = static_cast<float>(top - y);
      for (int row = 0; row < kTile; ++row) {
        std::uint32_t* const dabs = layer_.data() + (top + row) * stride_ + left;
        EDGEFOLD_UNROLL(1)
        for (int k = 0; k < kTile; ++k) {
          const float dx = first_x + k, dy = first_y + row, across = dx * along_y - dy * along_x,
                      beyond = larger(std::abs(dx * along_x + dy * along_y) - half_length, 0);
          // The stroke's overlap with a box one pixel wide, taken across the stroke.
          const float overlap = reach - std::sqrt(across * across + beyond * beyond);
          const auto coverage =
              static_cast<int>(255 * opacity * smaller(larger(overlap, 0), most_overlap) + 0.5f);
          dabs[k] = coverage < static_cast<int>(dabs[k] >> 24)
                        ? dabs[k]
                        : static_cast<std::uint32_t>(coverage) << 24 | colour;
        }
      }
    }
  }
}

void Ink::blend() const {
  for (Size y = 0; y < canvas_.height; ++y) {
    for (Size x = 0; x < canvas_.width; x += kRun) {
      const std::uint32_t* const dabs = layer_.data() + y * stride_ + x;
      std::uint32_t any = 0;
      for (int k = 0; k < kRun; ++k) any |= dabs[k];
      if (any >> 24 == 0) continue;
      std::uint8_t* const rgb = canvas_.rgb + 3 * (y * canvas_.width + x);
      if (const Size left = canvas_.width - x; left < kRun) {
        std::uint8_t whole[3 * kRun] = {};
        std::copy_n(rgb, 3 * left, whole);
        blend_run(dabs, whole);
        std::copy_n(whole, 3 * left, rgb);
      } else {
        blend_run(dabs, rgb);
      }
    }
  }
}

void draw_segments(Canvas canvas, Segments segments, double stroke_width) {
  Ink ink(canvas, stroke_width);
  const double longest_piece = 2 * (kTile + stroke_width),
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
