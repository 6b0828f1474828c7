// Kernels that turn stored pixels into rows of floats. They touch exactly `count` elements.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/compiler.hpp"
#include "image/transfer.hpp"

namespace edgefold {

// Normalised values stop here, so that the fourth power of a wild pixel is still a finite float.
inline constexpr float kLargestValue = 1e8f;

// Colour edges are found in three opponent planes: grey, red against blue, and those against green.
// Each row gives (R, G, B) for a unit of its plane. They are orthogonal, with an RMS of 1.
inline constexpr float kOpponentColours[3][3] = {
    {1, 1, 1}, {1.2247449f, 0, -1.2247449f}, {0.7071068f, -1.4142136f, 0.7071068f}};
inline constexpr float kOpponentLuma[3] = {1, 0.2265778f, -0.5381083f};

template <class T>
struct StoredRows {
  const T* first;
  std::ptrdiff_t stride, rows, count;  // the last is of each row
  std::ptrdiff_t rows_left;            // in the image, from the first on
};

// From normalised values to light, unless there is no curve. Codes and light run from 0 to 1.
struct Decoding {
  const Curve* curve = nullptr;
  float scale = 1, offset = 0;  // of the code, from the value
};

// A row of pixels with 3 or 4 interleaved channels, normalised by (stored - zero) * gain.
template <class T>
struct ColourRow {
  const T* first;
  std::ptrdiff_t count;
  int channels;
  float zero = 0, gain = 1;
};

struct PixelKernels {
  // to = (from - offset) * gain, within kLargestValue; NaN where `from` is not finite.
  template <class T>
  using Convert = void (*)(const StoredRows<T>& from, double offset, double gain, float* to,
                           std::ptrdiff_t stride);
  Convert<std::uint8_t> from_uint8;
  Convert<std::uint16_t> from_uint16;
  Convert<float> from_float32;
  Convert<double> from_float64;

  void (*widen_bytes)(const StoredRows<std::uint8_t>& from, std::uint16_t* to,
                      std::ptrdiff_t stride);

  // Decodes colours, and writes their opponent planes, `plane` apart, or if that is 0 their Rec.
  // 601 luma. Grey stays exactly as it is, and leaves the other planes exactly 0.
  template <class T>
  using Colours = void (*)(const ColourRow<T>& from, const Decoding& decoding, float* to,
                           std::ptrdiff_t plane);
  Colours<std::uint8_t> colours_of_bytes;
  Colours<float> colours_of_floats;

  // Decodes grey in place.
  void (*linearise)(const Decoding& decoding, float* values, std::ptrdiff_t count);
};

}  // namespace edgefold
