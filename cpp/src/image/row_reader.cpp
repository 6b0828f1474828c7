#include "image/row_reader.hpp"

#include <type_traits>

#include "base/buffer.hpp"
#include "image/pixel_kernels.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {
namespace {

constexpr Index kRowsAhead = 4, kLongestShortRow = 320;

template <class T>
PixelKernels::Convert<T> vector_conversion() {
  const auto& table = kernels<PixelKernels>();
  if constexpr (std::is_same_v<T, std::uint8_t>) return table.from_uint8;
  if constexpr (std::is_same_v<T, std::uint16_t>) return table.from_uint16;
  if constexpr (std::is_same_v<T, float>) return table.from_float32;
  if constexpr (std::is_same_v<T, double>) return table.from_float64;
  return nullptr;
}

template <class T>
bool suits_kernel(const ImageView& view, double gain) {
  constexpr Index size = sizeof(T);
  return gain > 1e-30 && gain < 1e30 && !view.swapped &&
         (reinterpret_cast<std::uintptr_t>(view.data) | view.row_stride) % size == 0 &&
         view.column_stride == size * view.channels &&
         (view.channels == 1 || view.channel_stride == size);
}

}  // namespace

RowReader::RowReader(const Tile& tile, const Statistics& statistics, int scale, Rendering rendering)
    : tile_(tile),
      statistics_(statistics),
      octave_(tile, scale),
      rendering_(rendering),
      planes_(rendering.opponents ? tile.pixels.colours() : 1) {
  if (scale > 1) {
    const image::Window tent = image::tent_window(scale);
    reduced_ = pooled(image::pixels(tile, statistics, tent.taps(), rendering), tent, 1);
  }
}

void RowReader::read(Index y, float* to, Index plane) {
  if (y < 0 || y >= octave_.height) {
    for (int k = 0; k < planes_; ++k) std::fill_n(to + k * plane, octave_.width, kMissing);
  } else if (octave_.scale == 1) {
    read_full_size(y, to, plane);
  } else {
    read_reduced(y, to, plane);
  }
}

void RowReader::read_rows(Index y, Index count, float* to, Index stride, Index plane) {
  if (octave_.scale == 1 && tile_.pixels.channels == 1 && rendering_.transfer.is_linear() &&
      !tile_.mask.data) {
    return convert_rows(tile_.pixels, statistics_.offset, statistics_.gain, y, count, to, stride);
  }
  for (Index i = 0; i < count; ++i) read(y + i, to + i * stride, plane);
}

// Both branches round alike, so strides and byte order never change a result.
void convert_rows(const ImageView& view, double offset, double gain, Index y, Index rows, float* to,
                  Index stride) {
  with_pixel_type(view.type, [&](auto type) {
    using T = decltype(type);
    const auto kernel = vector_conversion<T>();
    if (kernel && suits_kernel<T>(view, gain)) {
      kernel({reinterpret_cast<const T*>(view.at(y, 0)), view.row_stride / Index{sizeof(T)}, rows,
              view.width * view.channels, view.height - y},
             offset, gain, to, stride);
      return;
    }
    for (const Index end = y + rows; y < end; ++y, to += stride) {
      for (int channel = 0; channel < view.colours(); ++channel) {
        for (Index x = 0; x < view.width; ++x) {
          const double value =
              (read_value<T>(view.at(y, x, channel), view.swapped) - offset) * gain;
          to[x * view.channels + channel] =
              static_cast<float>(std::clamp<double>(value, -kLargestValue, kLargestValue));
        }
      }
    }
  });
}

void RowReader::read_full_size(Index y, float* to, Index plane) {
  const ImageView& view = tile_.pixels;
  const auto& table = kernels<PixelKernels>();
  const double offset = statistics_.offset, gain = statistics_.gain;
  Decoding decoding;
  if (const Transfer& transfer = rendering_.transfer; !transfer.is_linear()) {
    decoding = {&transfer.curve(),
                static_cast<float>(std::min(1 / (gain * transfer.white()), 1e20)),
                static_cast<float>(std::clamp(offset / transfer.white(), -1e20, 1e20))};
  }
  const Index apart = planes_ > 1 ? plane : 0;
  if (view.channels == 1) {
    convert_rows(view, offset, gain, y, 1, to, 0);
    table.linearise(decoding, to, view.width);
  } else if (view.type == PixelType::u8 && suits_kernel<std::uint8_t>(view, gain)) {
    // A block's rows are too short for the processor to see where the next will be.
    for (Index x = 0; y + kRowsAhead < view.height && x < std::min(view.width, kLongestShortRow);
         x += 16)
      prefetch(view.at(y + kRowsAhead, x));
    table.colours_of_bytes({reinterpret_cast<const std::uint8_t*>(view.at(y, 0)), view.width,
                            view.channels, static_cast<float>(offset), static_cast<float>(gain)},
                           decoding, to, apart);
  } else {
    channels_.resize(view.width * view.channels);
    convert_rows(view, offset, gain, y, 1, channels_.data(), 0);
    table.colours_of_floats({channels_.data(), view.width, view.channels}, decoding, to, apart);
  }
  for (int k = 0; k < planes_ && tile_.mask.data; ++k, to += plane) {
    const std::byte* EDGEFOLD_RESTRICT const shown = tile_.mask.at(y, 0);
    const auto hide = [&, width = view.width](auto stride) {
      for (Index x = 0; x < width; ++x)
        to[x] = shown[x * stride] == std::byte{0} ? kMissing : to[x];
    };
    const Index stride = tile_.mask.column_stride;
    stride == 1 ? hide(std::integral_constant<Index, 1>()) : hide(stride);  // the first in vectors
  }
}

void RowReader::read_reduced(Index y, float* to, Index plane) {
  const image::Grid& grid = reduced_->grid();  // also has the pixels that the tile only touches
  const float* const row = reduced_->row(octave_.top + y) + octave_.left - grid.left;
  for (int k = 0; k < planes_; ++k)
    std::copy_n(row + k * grid.stride(), octave_.width, to + k * plane);
}

image::Rows image::pixels(const Tile& tile, const Statistics& statistics, int depth,
                          Rendering rendering) {
  const Grid grid = grid_of(tile);
  RowReader reader(tile, statistics, 1, rendering);
  const Layout layout{grid, reader.planes(), kMissing};
  return computed(layout, depth, [reader = std::move(reader), grid](Index y, float* to) mutable {
    reader.read(y - grid.top, to, grid.stride());
  });
}

}  // namespace edgefold
