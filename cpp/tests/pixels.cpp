// From stored pixels to rows of floats.
#include "image/pixel_kernels.hpp"
#include "tests/check.hpp"
#include "tests/planes.hpp"

namespace edgefold::tests {
namespace {

constexpr float kUntouched = -777;
constexpr int kLongestUnrolled = 7 * kMaxLanes;

template <class T>
void check_conversion(PixelKernels::Convert<T> convert) {
  constexpr Index kRows = 8;
  constexpr double kOffset = 100, kGain = 0.02;
  std::mt19937 random;
  for (Index width = 1; width <= kLongestUnrolled; ++width) {
    const Note note(sizeof(T), " bytes, width ", width);
    std::vector<T> stored(kRows * width);
    for (T& value : stored) value = static_cast<T>(random() % 65536);
    if constexpr (std::is_floating_point_v<T>) {
      for (const float wild : {kMissing, INFINITY, -INFINITY, 1e30f, -1e30f})
        stored[random() % stored.size()] = wild;
    }
    std::vector<float> rows(kRows * (width + 1), kUntouched);
    convert({stored.data(), width, kRows, width, kRows}, kOffset, kGain, rows.data(), width + 1);
    for (Index y = 0; y < kRows; ++y) {
      for (Index x = 0; x < width; ++x) {
        const double value = stored[y * width + x];
        const double expected =
            std::isfinite(value)
                ? std::clamp<double>((value - kOffset) * kGain, -kLargestValue, kLargestValue)
                : kMissing;
        CHECK_NEAR(rows[y * (width + 1) + x], expected, 1e-6 * std::abs(expected));
      }
      CHECK(rows[y * (width + 1) + width] == kUntouched);
    }
  }
}

}  // namespace

TEST_ON_EACH_ISA(conversion_matches_its_twin) {
  const auto& table = kernels<PixelKernels>();
  check_conversion(table.from_uint8);
  check_conversion(table.from_uint16);
  check_conversion(table.from_float32);
  check_conversion(table.from_float64);
}

TEST_ON_EACH_ISA(widening_keeps_each_byte) {
  for (Index width = 1; width <= kLongestUnrolled; ++width) {
    std::vector<std::uint8_t> bytes(2 * width);
    for (Index i = 0; i < 2 * width; ++i) bytes[i] = static_cast<std::uint8_t>(37 * i);
    std::vector<std::uint16_t> expected(bytes.begin(), bytes.end()), words(2 * width + 1, 999);
    expected.insert(expected.begin() + width, 999);
    kernels<PixelKernels>().widen_bytes({bytes.data(), width, 2, width, 2}, words.data(),
                                        width + 1);
    CHECK(words == expected);
  }
}

TEST_ON_EACH_ISA(opponent_planes_rebuild_the_colours_and_the_luma) {
  std::mt19937 random;
  for (const int channels : {3, 4}) {
    for (Index width = 1; width <= kSmallWidths; ++width) {
      const Note note(channels, " channels, width ", width);
      const std::vector<float> colours = draw(random, width * channels);
      const Index plane = width + 1;
      std::vector<float> planes(3 * plane, kUntouched), luma(plane, kUntouched);
      const ColourRow<float> row{colours.data(), width, channels};
      kernels<PixelKernels>().colours_of_floats(row, {}, planes.data(), plane);
      kernels<PixelKernels>().colours_of_floats(row, {}, luma.data(), 0);
      for (Index x = 0; x < width; ++x) {
        double rebuilt[3] = {}, grey = 0;
        for (int k = 0; k < 3; ++k) {
          for (int c = 0; c < 3; ++c) rebuilt[c] += planes[k * plane + x] * kOpponentColours[k][c];
          grey += planes[k * plane + x] * kOpponentLuma[k];
        }
        for (int c = 0; c < 3; ++c) CHECK_NEAR(rebuilt[c], colours[x * channels + c], 1e-6);
        CHECK_NEAR(luma[x], grey, 1e-6);
      }
      for (int k = 0; k < 3; ++k) CHECK(planes[k * plane + width] == kUntouched);
      CHECK(luma[width] == kUntouched);
    }
  }
}

TEST_ON_EACH_ISA(bytes_give_the_colours_of_their_floats) {
  const Transfer curves[] = {Transfer::srgb(255), Transfer::bt709(255)};
  for (const Curve* curve : {&curves[0].curve(), &curves[1].curve(), (const Curve*)nullptr}) {
    for (const int channels : {3, 4}) {
      for (Index width = 1; width <= kSmallWidths; ++width) {
        std::vector<std::uint8_t> bytes(width * channels);
        std::vector<float> floats(bytes.size()), found(3 * width), expected(3 * width);
        for (std::size_t i = 0; i < bytes.size(); ++i)
          bytes[i] = static_cast<std::uint8_t>(37 * i), floats[i] = (bytes[i] - 64) / 128.0f;
        const Decoding decoding{curve, 128.0f / 255, 64.0f / 255};
        kernels<PixelKernels>().colours_of_bytes({bytes.data(), width, channels, 64, 1.0f / 128},
                                                 decoding, found.data(), width);
        kernels<PixelKernels>().colours_of_floats({floats.data(), width, channels}, decoding,
                                                  expected.data(), width);
        CHECK(found == expected);
      }
    }
  }
}

}  // namespace edgefold::tests
