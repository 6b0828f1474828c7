// The planes of one block, which all the stages that read pixels share.
//
// Pixels are normalised floats, and lengths are in pixels of the octave at hand.
#pragma once

#include <cstdint>

namespace edgefold {

// A block's pixels as stored, if they are 8-bit grey. Its plane of `pixels` is then not filled.
struct IntegerPlane {
  std::uint16_t* values = nullptr;
  std::uint16_t zero = 0;  // the floats would be (value - zero) * step; missing pixels have it
  float step = 0;
  // The pixels that are present. The second of each pair is just outside.
  int top = 0, bottom = 0, left = 0, right = 0;
  bool at_border = false;  // if not, they are the block and all its halo
};

// A rectangle of an octave, as planes small enough for the L2 cache. Among floats NaN is missing,
// and that includes all that lies outside the image, so borders and holes are one case.
struct Block {
  static constexpr int kRows = 128, kColumns = 256;  // at most
  static constexpr int kSmoothHalo = 6;              // the flanks of a peak
  static constexpr int kPixelHalo = 8;               // two more, to smooth those
  static constexpr int kPixelMargin = 16;            // columns: the halo, in whole vectors
  static constexpr int kStride = kColumns + 48;      // an odd number of cache lines
  static constexpr int kPlane = (kRows + 2 * kPixelHalo + 4) * kStride;  // from channel to channel

  float* pixels;  // each points at row 0, column 0
  float* smooth;
  float* energy;  // 4 times smooth's squared gradient, odd where it is steep
  int top, left;  // in the whole octave
  int y, x;       // the same, in the tile's part of it
  int rows, columns;
  int channels;      // of `pixels` and `smooth`: 1, or the 3 opponent colours
  bool is_complete;  // if so, none of its own pixels is missing
  IntegerPlane integers;
};

}  // namespace edgefold
