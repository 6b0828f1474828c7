// Whole planes in double precision, and plain twins of the stages in image/ that work on them.
#pragma once

#include <random>
#include <vector>

#include "image/row_reader.hpp"
#include "image/tensor.hpp"

namespace edgefold::tests {

// Every width up to this ends a vector in each possible way, after none, one and two whole ones.
inline constexpr int kSmallWidths = 3 * kMaxLanes + 1;

// From -1 to 1. The engine's output is standard; that of <random>'s distributions is not.
inline float draw(std::mt19937& random) { return static_cast<float>(random() >> 8) * 0x1p-23f - 1; }

inline std::vector<float> draw(std::mt19937& random, std::size_t count) {
  std::vector<float> values(count);
  for (float& value : values) value = draw(random);
  return values;
}

struct Planes {
  Planes(Index rows, Index columns, int count, double beyond = 0)
      : height(rows),
        width(columns),
        channels(count),
        outside(beyond),
        values(rows * columns * count) {}

  double& at(Index y, Index x, int channel = 0) {
    return values[(y * width + x) * channels + channel];
  }
  double operator()(Index y, Index x, int channel = 0) const {
    const bool inside = y >= 0 && y < height && x >= 0 && x < width;
    return inside ? values[(y * width + x) * channels + channel] : outside;
  }

  template <class Visit>
  void each_pixel(Visit visit) const {
    for (Index y = 0; y < height; ++y)
      for (Index x = 0; x < width; ++x) visit(y, x);
  }

  // Of doubles, in which NaN is missing.
  Tile tile() const;

  Index height, width;
  int channels;
  double outside;
  std::vector<double> values;
};

// Curved stripes and noise. Every other width has some missing pixels.
Planes stripes(Index height, Index width, int channels = 1);

// Each value must be within tolerance * (1 + its size).
void check_rows(const image::Rows& found, const Planes& expected, double tolerance);

namespace twin {

Planes pooled(const Planes& source, const image::Window& window);
Planes enlarged(const Planes& parent, Index height, Index width);
Planes gradients(const Planes& pixels, GradientFilter filter);
Planes tensors(const Planes& gradients, const image::Window& window);

}  // namespace twin
}  // namespace edgefold::tests
