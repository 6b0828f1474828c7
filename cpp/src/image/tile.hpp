// Views of the caller's pixels, which are read in place and never written.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include "base/compiler.hpp"

namespace edgefold {

using Index = std::ptrdiff_t;

enum class PixelType { u8, i8, u16, i16, u32, i32, u64, i64, f32, f64 };

struct ImageView {
  const std::byte* data = nullptr;
  PixelType type = PixelType::u8;
  bool swapped = false;  // the other byte order
  Index height = 0, width = 0;
  int channels = 1;                                             // 1, 3, or 4 with the last ignored
  Index row_stride = 0, column_stride = 0, channel_stride = 0;  // bytes, of either sign

  const std::byte* at(Index y, Index x, int channel = 0) const {
    return data + y * row_stride + x * column_stride + channel * channel_stride;
  }
  int colours() const { return std::min(channels, 3); }
};

// A rectangle of an image, or all of it. Grids are anchored to the whole image, so a tile with
// the halo that a stage asks for gives the whole image's answer.
struct Tile {
  ImageView pixels;
  ImageView mask;           // bytes, 0 where a pixel is missing; no data if there is no mask
  Index top = 0, left = 0;  // of pixels(0, 0) in the whole image

  bool masked(Index y, Index x) const { return mask.data && *mask.at(y, x) == std::byte{0}; }

  // Its part in columns [first, last) of the whole image.
  Tile columns(Index first, Index last) const {
    Tile part = *this;
    part.left = std::max(first, left);
    for (ImageView* view : {&part.pixels, &part.mask}) {
      if (view->data) view->data = view->at(0, part.left - left);
      view->width = std::min(last, left + pixels.width) - part.left;
    }
    return part;
  }

  // Likewise in rows.
  Tile rows(Index first, Index last) const {
    Tile part = *this;
    part.top = std::max(first, top);
    for (ImageView* view : {&part.pixels, &part.mask}) {
      if (view->data) view->data = view->at(part.top - top, 0);
      view->height = std::min(last, top + pixels.height) - part.top;
    }
    return part;
  }
};

// Calls visit(T{}) with the C++ type of a pixel.
template <class Visit>
auto with_pixel_type(PixelType type, Visit visit) {
  // clang-format off
  switch (type) {
    case PixelType::u8: return visit(std::uint8_t{});
    case PixelType::i8: return visit(std::int8_t{});
    case PixelType::u16: return visit(std::uint16_t{});
    case PixelType::i16: return visit(std::int16_t{});
    case PixelType::u32: return visit(std::uint32_t{});
    case PixelType::i32: return visit(std::int32_t{});
    case PixelType::u64: return visit(std::uint64_t{});
    case PixelType::i64: return visit(std::int64_t{});
    case PixelType::f32: return visit(float{});
    default: return visit(double{});
  }
  // clang-format on
}

// One stored value, at any alignment; NaN if it is not finite.
template <class T>
double read_value(const std::byte* at, bool swapped) {
  T value;
  if (swapped) {
    std::reverse_copy(at, at + sizeof(T), reinterpret_cast<std::byte*>(&value));
  } else {
    std::memcpy(&value, at, sizeof(T));
  }
  return std::isfinite(value) ? static_cast<double>(value)
                              : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace edgefold
