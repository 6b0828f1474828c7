// From stored pixels to rows of floats.
#include "image/pixel_kernels.hpp"
#include "image/transfer.simd.hpp"
#include "simd/triples.hpp"

namespace edgefold {
namespace {

template <class T>
EDGEFOLD_INLINE void from_integers(const T* EDGEFOLD_RESTRICT from, std::ptrdiff_t count,
                                   double offset, double gain, float* EDGEFOLD_RESTRICT to) {
  const auto zero = static_cast<float>(offset), factor = static_cast<float>(gain);
  std::ptrdiff_t i = 0;
  if constexpr (kIsa != Isa::baseline) {
    const auto one = [&](std::ptrdiff_t at) EDGEFOLD_IN_PLACE {
      store(to + at, (to_floats(widen(from + at)) - zero) * factor);
    };
    for (; i + 6 * kLanes <= count; i += 6 * kLanes) {
      EDGEFOLD_UNROLL(6)
      for (int k = 0; k < 6; ++k) one(i + k * kLanes);
    }
    for (; i + kLanes <= count; i += kLanes) one(i);
  }
  for (; i < count; ++i) to[i] = (from[i] - zero) * factor;
}

template <class T>
EDGEFOLD_INLINE void from_reals(const T* EDGEFOLD_RESTRICT from, std::ptrdiff_t count,
                                double offset, double gain, float* EDGEFOLD_RESTRICT to) {
  const auto zero = static_cast<T>(offset), factor = static_cast<T>(gain);
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    T value = (from[i] - zero) * factor;
    value = value < kLargestValue ? value : kLargestValue;
    value = value > -kLargestValue ? value : -kLargestValue;
    to[i] = static_cast<float>(value + from[i] * 0);  // 0 times inf or NaN is NaN
  }
}

// A block's rows are too short for the processor to see where the next will be.
template <class T, class Visit>
EDGEFOLD_INLINE void for_each_row(const StoredRows<T> from, Visit visit) {
  constexpr int kAhead = 6, kLongestShortRow = 1200, kLine = 64 / sizeof(T);
  for (std::ptrdiff_t y = 0; y < from.rows; ++y) {
    const T* const row = from.first + y * from.stride;
    if (y + kAhead < from.rows_left && from.count <= kLongestShortRow) {
      const T *ahead = row + kAhead * from.stride, *const last = ahead + from.count - 1;
      for (; ahead < last; ahead += kLine) prefetch(ahead);
      prefetch(last);
    }
    visit(row, y);
  }
}

template <class T, void kConvertRow(const T*, std::ptrdiff_t, double, double, float*)>
void convert(const StoredRows<T>& from, double offset, double gain, float* to,
             std::ptrdiff_t stride) {
  for_each_row(from, [&, count = from.count](const T* row, std::ptrdiff_t y) EDGEFOLD_IN_PLACE {
    kConvertRow(row, count, offset, gain, to + y * stride);
  });
}

void widen_bytes(const StoredRows<std::uint8_t>& from, std::uint16_t* plane,
                 std::ptrdiff_t stride) {
  for_each_row(from, [&, count = from.count](const std::uint8_t* EDGEFOLD_RESTRICT row,
                                             std::ptrdiff_t y) EDGEFOLD_IN_PLACE {
    std::uint16_t* EDGEFOLD_RESTRICT const to = plane + y * stride;
    for (std::ptrdiff_t i = 0; i < count; ++i) to[i] = row[i];
  });
}

// These hold copies, which no store can change, so the kind of curve is tested once.
struct Linear {
  EDGEFOLD_INLINE Floats operator()(Floats value) const { return value; }
};
struct Srgb {
  float scale, offset;
  EDGEFOLD_INLINE Floats operator()(Floats value) const {
    return srgb_to_light(fma(value, Floats(scale), Floats(offset)));
  }
};
struct Tabled {
  Curve curve;
  float scale, offset;
  EDGEFOLD_INLINE Floats operator()(Floats value) const {
    return to_light(curve, fma(value, Floats(scale), Floats(offset)));
  }
};

template <class Visit>
EDGEFOLD_INLINE void with_decoder(const Decoding& decoding, Visit visit) {
  if (!decoding.curve) return visit(Linear{});
  if (decoding.curve->is_srgb) return visit(Srgb{decoding.scale, decoding.offset});
  visit(Tabled{*decoding.curve, decoding.scale, decoding.offset});
}

// Both read exactly a vector of pixels.
EDGEFOLD_INLINE void read_colours(const std::uint8_t* from, int channels, Floats* to) {
  const Ints pixels =
      channels == 3 ? load_triples(from) : load(reinterpret_cast<const std::int32_t*>(from));
  for (int k = 0; k < 3; ++k) to[k] = to_floats(pixels >> 8 * k & 255);
}
EDGEFOLD_INLINE void read_colours(const float* from, int channels, Floats* to) {
  const Indices at(to_ints(lane_numbers()) * channels);
  Floats colours[3] = {0, 0, 0};
  gather_rows(from, at.of, colours, [](int k) { return k; });
  for (int k = 0; k < 3; ++k) to[k] = colours[k];
}

template <class T>
void colours(const ColourRow<T>& shared, const Decoding& decoding, float* to,
             std::ptrdiff_t plane) {
  const ColourRow<T> from = shared;
  const Floats offset = -from.zero * from.gain;
  with_decoder(decoding, [&](const auto decode) EDGEFOLD_IN_PLACE {
    const auto convert_at = [&](std::ptrdiff_t i, const T* pixels, int channels,
                                std::ptrdiff_t left) EDGEFOLD_IN_PLACE {
      Floats light[3];
      read_colours(pixels, channels, light);
      EDGEFOLD_UNROLL(3)
      for (Floats& value : light) value = held(decode(held(fma(value, Floats(from.gain), offset))));
      // A pixel that lacks one colour lacks all planes.
      const Floats red = light[0] - light[1], blue = light[2] - light[1];
      if (plane == 0) {
        store_some(to + i, left, fma(blue, Floats(0.114f), fma(red, Floats(0.299f), light[1])));
      } else {
        store_some(to + i, left, fma(red + blue, Floats(1.0f / 3), light[1]));
        store_some(to + i + plane, left, (red - blue) * (kOpponentColours[1][0] / 3));
        store_some(to + i + 2 * plane, left, (red + blue) * (kOpponentColours[2][0] / 3));
      }
    };
    // The usual pixels have a loop of their own, whose constants stay in registers.
    std::ptrdiff_t i = 0;
    for (; from.channels == 3 && i + kLanes <= from.count; i += kLanes)
      convert_at(i, from.first + 3 * i, 3, kLanes);
    for (; i < from.count; i += kLanes) {
      const std::ptrdiff_t left = from.count - i;
      const T* pixels = from.first + i * from.channels;
      T tail[4 * kLanes];
      if (left < kLanes) {
        std::memset(tail, 0, sizeof(tail));
        pixels = static_cast<T*>(std::memcpy(tail, pixels, left * from.channels * sizeof(T)));
      }
      convert_at(i, pixels, from.channels, left);
    }
  });
}

void linearise(const Decoding& decoding, float* values, std::ptrdiff_t count) {
  if (!decoding.curve) return;
  with_decoder(decoding, [&](const auto decode) EDGEFOLD_IN_PLACE {
    for (; count >= kLanes; count -= kLanes, values += kLanes) store(values, decode(load(values)));
    if (count == 0) return;
    float tail[kLanes] = {};
    std::memcpy(tail, values, count * sizeof(float));
    store_some(values, count, decode(load(tail)));
  });
}

}  // namespace

template <>
const PixelKernels& kernel_table<PixelKernels, kIsa>() {
  static constexpr PixelKernels table{convert<std::uint8_t, from_integers>,
                                      convert<std::uint16_t, from_integers>,
                                      convert<float, from_reals>,
                                      convert<double, from_reals>,
                                      widen_bytes,
                                      colours<std::uint8_t>,
                                      colours<float>,
                                      linearise};
  return table;
}

}  // namespace edgefold
