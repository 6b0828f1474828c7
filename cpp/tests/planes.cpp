#include "tests/planes.hpp"

#include "tests/check.hpp"

namespace edgefold::tests {

Tile Planes::tile() const {
  constexpr Index size = sizeof(double);
  return {{reinterpret_cast<const std::byte*>(values.data()), PixelType::f64, false, height, width,
           channels, width * channels * size, channels * size, size},
          {}};
}

Planes stripes(Index height, Index width, int channels) {
  std::mt19937 random(static_cast<unsigned>(width));
  Planes planes(height, width, channels, kMissing);
  planes.each_pixel([&](Index y, Index x) {
    for (int k = 0; k < channels; ++k) {
      planes.at(y, x, k) =
          static_cast<float>(std::sin(0.5 * x + 0.02 * y * y + k) + draw(random) / 2);
    }
  });
  for (int hole = 0; hole < 3 && width % 2; ++hole)
    planes.values[random() % planes.values.size()] = kMissing;
  return planes;
}

void check_rows(const image::Rows& found, const Planes& expected, double tolerance) {
  const image::Grid& grid = found->grid();
  CHECK(grid.height == expected.height && grid.width == expected.width);
  CHECK(found->layout().channels == expected.channels);
  expected.each_pixel([&](Index y, Index x) {
    for (int k = 0; k < expected.channels; ++k) {
      const double value = expected(y, x, k);
      CHECK_NEAR(found->row(y)[k * grid.stride() + x], value, tolerance * (1 + std::abs(value)));
    }
  });
}

Planes twin::pooled(const Planes& source, const image::Window& window) {
  Planes result(divide_up(source.height, window.step), divide_up(source.width, window.step),
                source.channels, source.outside);
  result.each_pixel([&](Index y, Index x) {
    const Index top = y * window.step + window.first, left = x * window.step + window.first;
    for (int i = 0; i < window.taps(); ++i)
      for (int j = 0; j < window.taps(); ++j)
        for (int k = 0; k < source.channels; ++k)
          result.at(y, x, k) +=
              source(top + i, left + j, k) * window.weights[i] * window.weights[j];
  });
  return result;
}

Planes twin::enlarged(const Planes& parent, Index height, Index width) {
  Planes child(height, width, parent.channels);
  child.each_pixel([&](Index y, Index x) {
    for (Index row = y / 2 - 1; row <= y / 2 + 1; ++row) {
      for (Index column = x / 2 - 1; column <= x / 2 + 1; ++column) {
        const auto share = [](Index fine, Index coarse) {
          return std::max(1 - std::abs((fine - 0.5) / 2 - coarse), 0.0);
        };
        for (int k = 0; k < parent.channels; ++k)
          child.at(y, x, k) += share(y, row) * share(x, column) * parent(row, column, k);
      }
    }
  });
  return child;
}

Planes twin::gradients(const Planes& pixels, GradientFilter filter) {
  Planes result(pixels.height, pixels.width, GradientRow::channels);
  result.each_pixel([&](Index y, Index x) {
    const auto apply = [&](const GradientTaps& taps, double trust) {
      const auto smooth = [&](int k) { return taps.smooth[std::abs(k)]; };
      const auto derive = [&](int k) { return k < 0 ? -taps.derive[-k] : taps.derive[k]; };
      double gx = 0, gy = 0;
      for (int i = -taps.radius; i <= taps.radius; ++i) {
        for (int j = -taps.radius; j <= taps.radius; ++j) {
          gx += pixels(y + i, x + j) * smooth(i) * derive(j);
          gy += pixels(y + i, x + j) * derive(i) * smooth(j);
        }
      }
      if (std::isnan(gx)) return false;
      result.at(y, x, GradientRow::x) = trust * gx;
      result.at(y, x, GradientRow::y) = trust * gy;
      result.at(y, x, GradientRow::trust) = trust;
      return true;
    };
    if (!apply(taps_of(filter), 1) && filter == GradientFilter::farid)
      apply(kScharr, kFallbackTrust);
  });
  return result;
}

Planes twin::tensors(const Planes& gradients, const image::Window& window) {
  Planes products(gradients.height, gradients.width, TensorRow::channels);
  products.each_pixel([&](Index y, Index x) {
    const double gx = gradients(y, x, GradientRow::x), gy = gradients(y, x, GradientRow::y);
    products.at(y, x, TensorRow::cosine) = gy * gy - gx * gx;
    products.at(y, x, TensorRow::sine) = 2 * gx * gy;
    products.at(y, x, TensorRow::energy) = gx * gx + gy * gy;
    products.at(y, x, TensorRow::support) = std::pow(gradients(y, x, GradientRow::trust), 2);
  });
  return pooled(products, window);
}

}  // namespace edgefold::tests
