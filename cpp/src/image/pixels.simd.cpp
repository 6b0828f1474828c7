// Most of these loops are plain enough for the compiler to vectorise, tails included.
#include "image/pixel_kernels.hpp"
#include "image/transfer.simd.hpp"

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

template <int kChannels>
void luma_of(const float* EDGEFOLD_RESTRICT from, std::ptrdiff_t count,
             float* EDGEFOLD_RESTRICT to) {
  for (std::ptrdiff_t i = 0; i < count; ++i, from += kChannels) {
    to[i] = from[1] + 0.299f * (from[0] - from[1]) + 0.114f * (from[2] - from[1]);
  }
}

void luma(const float* from, std::ptrdiff_t count, int channels, float* to) {
  (channels == 3 ? luma_of<3> : luma_of<4>)(from, count, to);
}

template <int kChannels>
void opponents_of(const float* EDGEFOLD_RESTRICT from, std::ptrdiff_t count,
                  float* EDGEFOLD_RESTRICT grey, float* EDGEFOLD_RESTRICT warm,
                  float* EDGEFOLD_RESTRICT purple) {
  for (std::ptrdiff_t i = 0; i < count; ++i, from += kChannels) {
    const float red = from[0] - from[1], blue = from[2] - from[1];
    grey[i] = from[1] + (red + blue) * (1.0f / 3);
    // A pixel that lacks one colour lacks all three.
    warm[i] = (red - blue) * (kOpponentColours[1][0] / 3);
    purple[i] = (red + blue) * (kOpponentColours[2][0] / 3);
  }
}

void opponents(const float* from, std::ptrdiff_t count, int channels, float* to,
               std::ptrdiff_t plane) {
  (channels == 3 ? opponents_of<3> : opponents_of<4>)(from, count, to, to + plane, to + 2 * plane);
}

void linearise(const Curve& shared, float* values, std::ptrdiff_t count, float scale,
               float offset) {
  const Curve curve = shared;  // which no store can change, so its kind is tested once
  for (; count >= kLanes; count -= kLanes, values += kLanes)
    store(values, to_light(curve, load(values) * scale + offset));
  float tail[kLanes] = {};
  std::memcpy(tail, values, count * sizeof(float));
  store(tail, to_light(curve, load(tail) * scale + offset));
  std::memcpy(values, tail, count * sizeof(float));
}

}  // namespace

template <>
const PixelKernels& kernel_table<PixelKernels, kIsa>() {
  static constexpr PixelKernels table{convert<std::uint8_t, from_integers>,
                                      convert<std::uint16_t, from_integers>,
                                      convert<float, from_reals>,
                                      convert<double, from_reals>,
                                      widen_bytes,
                                      luma,
                                      opponents,
                                      linearise};
  return table;
}

}  // namespace edgefold
