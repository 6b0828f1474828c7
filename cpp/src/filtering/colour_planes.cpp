#include "filtering/colour_planes.hpp"

#include <type_traits>

#include "image/row_reader.hpp"

namespace edgefold {
namespace {

constexpr float kThird = 0.57735027f, kHalf = 0.70710678f, kSixth = 0.40824829f;  // square roots

void turn(float* EDGEFOLD_RESTRICT a, float* EDGEFOLD_RESTRICT b, float* EDGEFOLD_RESTRICT c,
          Index count) {
  for (Index x = 0; x < count; ++x) {
    const float red = a[x], green = b[x], blue = c[x];
    a[x] = kThird * (red + green + blue);
    b[x] = kHalf * (red - blue);
    c[x] = kSixth * (red + blue - 2 * green);
  }
}

void turn_back(float* EDGEFOLD_RESTRICT a, float* EDGEFOLD_RESTRICT b, float* EDGEFOLD_RESTRICT c,
               Index count) {
  for (Index x = 0; x < count; ++x) {
    const float grey = kThird * a[x], warm = kHalf * b[x], purple = kSixth * c[x];
    a[x] = grey + warm + purple;
    b[x] = grey - 2 * purple;
    c[x] = grey - warm + purple;
  }
}

Tile channel_of(Tile image, int channel) {
  image.pixels.data = image.pixels.at(0, 0, channel);
  image.pixels.channels = 1;
  return image;
}

Index mirror(Index i, Index size) {
  i = (i % (2 * size) + 2 * size) % (2 * size);
  return i < size ? i : 2 * size - 1 - i;
}

template <class T>
T changed(T value, double change) {
  constexpr T lowest = std::numeric_limits<T>::lowest(), highest = std::numeric_limits<T>::max();
  if (std::abs(change) <= (std::is_integral_v<T> ? 0.5 : 0)) return value;
  const double sum = static_cast<double>(value) + change;
  if (sum <= static_cast<double>(lowest)) return lowest;
  if (sum >= static_cast<double>(highest)) return highest;
  return static_cast<T>(std::is_integral_v<T> ? std::rint(sum) : sum);
}

}  // namespace

ColourPlanes::ColourPlanes(const Tile& image, bool turned)
    : image_(image),
      turned_(turned && count() == 3),
      statistics_(measure_statistics(image, turned_)) {}

void ColourPlanes::read(Index top, Index rows, Index margin, Index stride,
                        float* const* planes) const {
  const Index width = image_.pixels.width;
  for (int plane = 0; plane < count(); ++plane) {
    const Tile channel = channel_of(image_, plane);
    RowReader reader(channel, statistics_);
    for (Index y = 0; y < rows; ++y) {
      float* row = planes[plane] + y * stride + margin;
      reader.read(mirror(top + y, image_.pixels.height), row);
      for (Index x = 0; x < margin; ++x) {
        row[-1 - x] = row[mirror(-1 - x, width)];
        row[width + x] = row[mirror(width + x, width)];
      }
    }
  }
  if (turned_) turn(planes[0], planes[1], planes[2], rows * stride);
}

double ColourPlanes::measure_noise(int plane) const {
  const auto white_part = [&](const NoiseModel& model, int of) {
    return model.planes[of].finest * statistics_.gain;
  };
  if (count() == 1) return white_part(statistics_.noise_model, 0);
  // The turned planes are the opponent ones, at unit length.
  if (turned_) return white_part(statistics_.noise_model, plane) / kThird;
  return white_part(measure_statistics(channel_of(image_, plane)).noise_model, 0);
}

void ColourPlanes::add_changes(Index y, float* const* changes, std::byte* result) const {
  const ImageView& view = image_.pixels;
  if (turned_) turn_back(changes[0], changes[1], changes[2], view.width);
  const double unit = 1 / statistics_.gain;
  with_pixel_type(view.type, [&](auto type) {
    auto* row = reinterpret_cast<decltype(type)*>(result) + y * view.width * view.channels;
    for (int channel = 0; channel < count(); ++channel) {
      for (Index x = 0; x < view.width; ++x) {
        auto& value = row[x * view.channels + channel];
        value = changed(value, changes[channel][x] * unit);
      }
    }
  });
}

}  // namespace edgefold
