#include "image/row_reader.hpp"

#include <type_traits>

#include "base/buffer.hpp"
#include "image/pixel_kernels.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {
namespace {

constexpr int kRowMargin = 16;  // as much as the largest reduction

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
bool is_plain_array(const ImageView& view) {
  constexpr Index size = sizeof(T);
  return !view.swapped &&
         (reinterpret_cast<std::uintptr_t>(view.data) | view.row_stride) % size == 0 &&
         view.column_stride == size * view.channels &&
         (view.channels == 1 || view.channel_stride == size);
}

}  // namespace

Octave::Octave(const Tile& tile, int reduction)
    : scale(reduction),
      top(divide_up(tile.top, scale)),
      left(divide_up(tile.left, scale)),
      height(std::max<Index>((tile.top + tile.pixels.height) / scale - top, 0)),
      width(std::max<Index>((tile.left + tile.pixels.width) / scale - left, 0)) {}

RowReader::RowReader(const Tile& tile, const Statistics& statistics, int scale, Rendering rendering)
    : tile_(tile),
      statistics_(statistics),
      octave_(tile, scale),
      rendering_(rendering),
      planes_(rendering.opponents ? tile.pixels.colours() : 1) {
  if (tile.pixels.channels > 1) channels_.resize(tile.pixels.width * tile.pixels.channels);

  if (scale == 1) return;
  sum_.resize(planes_ * round_up(tile.pixels.width + 2 * kRowMargin, kMaxLanes));
  begun_.resize(sum_.size());
  rows_.assign(scale * sum_.size(), kMissing);  // the margins stay so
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
  if (octave_.scale == 1 && tile_.pixels.channels == 1 && rendering_.srgb_white == 0 &&
      !tile_.mask.data) {
    return convert(y, count, to, stride);
  }
  for (Index i = 0; i < count; ++i) read(y + i, to + i * stride, plane);
}

// Both branches round alike, so strides and byte order never change a result.
void RowReader::convert(Index y, Index rows, float* to, Index stride) const {
  const ImageView& view = tile_.pixels;
  const double offset = statistics_.offset, gain = statistics_.gain;
  with_pixel_type(view.type, [&](auto type) {
    using T = decltype(type);
    const auto kernel = vector_conversion<T>();
    if (kernel && is_plain_array<T>(view) && gain > 1e-30 && gain < 1e30) {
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
  float* const values = view.channels == 1 ? to : channels_.data();
  convert(y, 1, values, 0);
  if (const double white = rendering_.srgb_white; white > 0) {
    table.linearise(values, view.width * view.channels,
                    static_cast<float>(std::min(1 / (statistics_.gain * white), 1e20)),
                    static_cast<float>(std::clamp(statistics_.offset / white, -1e20, 1e20)));
  }
  if (planes_ > 1) {
    table.opponents(values, view.width, view.channels, to, plane);
  } else if (view.channels > 1) {
    table.luma(values, view.width, view.channels, to);
  }
  for (int k = 0; k < planes_ && tile_.mask.data; ++k, to += plane) {
    for (Index x = 0; x < view.width; ++x) to[x] = tile_.masked(y, x) ? kMissing : to[x];
  }
}

void RowReader::add_rows(Index first_row) {
  const int scale = octave_.scale;
  const Index size = sum_.size();
  for (int tap = 0; tap < scale; ++tap) {
    float* const row = rows_.data() + tap * size;
    if (first_row + tap < 0 || first_row + tap >= tile_.pixels.height) {
      std::fill_n(row, size, kMissing);
    } else {
      read_full_size(first_row + tap, row + kRowMargin, size / planes_);
    }
  }
  kernels<PixelKernels>().reduce_rows(rows_.data(), size, scale, begun_.data(), sum_.data());
}

// A pixel with a missing tap is missing, at the border too: a cut filter would let aliasing
// through.
void RowReader::read_reduced(Index y, float* to, Index plane) {
  const int scale = octave_.scale;
  const Index first_row = (octave_.top + y) * scale - scale / 2 - tile_.top;
  if (begun_row_ != y) add_rows(first_row);
  add_rows(first_row + scale);
  begun_row_ = y + 1;
  const float* first = sum_.data() + kRowMargin + octave_.left * scale - scale / 2 - tile_.left;
  for (int k = 0; k < planes_; ++k) {
    kernels<PixelKernels>().reduce(first + k * (sum_.size() / planes_), octave_.width, scale,
                                   to + k * plane);
  }
}

}  // namespace edgefold
