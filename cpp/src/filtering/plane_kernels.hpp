// Kernels that move rows between the forms that the filters use. They read and write whole vectors,
// up to two past the count, so rows have the margins of an image::Plane.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/dispatch.hpp"

namespace edgefold {

// A plane's pixels by the parity of their column: (y, 2 * i + 1) is at odd[y * stride + i].
template <class T>
struct Split {
  T *even, *odd;
  std::ptrdiff_t stride;
};

struct PlaneKernels {
  bool (*has_holes)(const float* row, std::ptrdiff_t count);

  // Copies a row. Each NaN becomes the mean of the numbers among its eight neighbours, if any.
  void (*fill)(const float* row, std::ptrdiff_t stride, std::ptrdiff_t count, float* to);

  // Writes `count` pairs of pixels apart, with 0 for NaN. With `add`, adds them to what is there.
  void (*split)(const float* row, std::ptrdiff_t count, bool add, float* even, float* odd);

  void (*join)(const float* even, const float* odd, std::ptrdiff_t count, float* row);

  // Interpolates `down` of the way from one row to the next. to[2 * i] and to[2 * i + 1] lie a
  // quarter of a sample either side of i + shift, where |shift| <= 1/4. `count` is of samples read.
  void (*enlarge)(const float* upper, const float* lower, float down, float shift,
                  std::ptrdiff_t count, float* to);

  // to = filtered - original, or 0 where that is not finite.
  void (*difference)(const float* filtered, const float* original, std::ptrdiff_t count, float* to);

  // In place, from the planes of kOpponentColours to red, green and blue.
  void (*turn_back)(float* planes, std::ptrdiff_t stride, std::ptrdiff_t count);

  // In place, to whole multiples of 1 / unit, which it counts. It rounds up as often as the
  // fraction asks, in a fine pattern that is fixed to the pixel (y, x) of the whole image.
  void (*dither)(float* row, float unit, std::ptrdiff_t y, std::ptrdiff_t x, std::ptrdiff_t count);

  // Three planes as pixels of 3 or 4 channels. The fourth is 0.
  void (*interleave)(const float* planes, std::ptrdiff_t stride, std::ptrdiff_t count, int channels,
                     float* to);

  // Add whole numbers, and clip. These touch no value past the count.
  void (*add_to_bytes)(std::uint8_t* values, const float* changes, std::ptrdiff_t count);
  void (*add_to_words)(std::uint16_t* values, const float* changes, std::ptrdiff_t count);
};

}  // namespace edgefold
