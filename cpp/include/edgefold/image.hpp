// A view of your pixels, and the options that every call on an image has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace ef {

enum class PixelType { u8, i8, u16, i16, u32, i32, u64, i64, f32, f64 };

template <class T>
constexpr PixelType pixel_type_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "pixels are integers, float or double");
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? PixelType::f32 : PixelType::f64;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? PixelType::i8 : PixelType::u8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? PixelType::i16 : PixelType::u16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? PixelType::i32 : PixelType::u32;
  return std::is_signed_v<T> ? PixelType::i64 : PixelType::u64;
}

// Pixels are read in place and never written, and no result refers to them. NaN and inf are missing
// data. Sides may be up to 1,048,576 px.
struct ImageView {
  // Rows of interleaved channels. `row_bytes` is from one row to the next, if they are not packed.
  template <class T>
  ImageView(const T* pixels, std::ptrdiff_t columns, std::ptrdiff_t rows, int channel_count = 1,
            std::optional<std::ptrdiff_t> row_bytes = {})
      : data(pixels),
        type(pixel_type_of<T>()),
        width(columns),
        height(rows),
        channels(channel_count),
        channel_stride(sizeof(T)),
        column_stride(channels * channel_stride),
        row_stride(row_bytes.value_or(width * column_stride)) {}

  // For pixels that are stored as BGR or BGRA, as OpenCV's are: a view of them as RGB.
  ImageView from_bgr() const;

  const void* data;  // the first channel of the top-left pixel
  PixelType type;
  std::ptrdiff_t width, height;
  int channels;  // 1 for grey, 3 for RGB, or 4 with the last ignored
  std::ptrdiff_t channel_stride, column_stride, row_stride;  // bytes, of either sign
};

// How values encode light. Thresholds and contrast stay in stored units.
enum class Transfer { linear, srgb };

struct ImageOptions {
  std::optional<ImageView> mask;  // one byte for each pixel, 0 where it is to count as missing
  int threads = 0;                // 0 for the default; no result depends on it
};

}  // namespace ef
