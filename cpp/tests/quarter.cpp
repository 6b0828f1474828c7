// The pyramid's step of four for a block, against the pyramid's own tent.
#include "image/quarter_kernels.hpp"
#include "simd/dispatch.hpp"
#include "tests/check.hpp"
#include "tests/planes.hpp"

namespace edgefold::tests {

TEST_ON_EACH_ISA(quartering_floats_and_bytes_is_the_tent) {
  constexpr float kZero = 93, kStep = 1.0f / 64, kUntouched = 7;
  constexpr int kStride = QuarterKernels::kMostColumns + 1;
  std::mt19937 random(1);
  for (int columns = 1; columns <= QuarterKernels::kMostColumns; ++columns) {
    const int rows = 1 + (columns - 1) % QuarterKernels::kMostRows;
    const Note note(rows, " x ", columns);
    // It has a reduced pixel more on every side, and the vectors that the kernels read beyond.
    Planes source(4 * rows + 8, 4 * columns + 8 + 4 * kMaxLanes, 1);
    std::vector<std::uint16_t> bytes;
    source.each_pixel([&](Index y, Index x) {
      bytes.push_back(y < 12 && x < 12 ? 255 : random() % 256);  // white has the largest sums
      source.at(y, x) = (bytes.back() - kZero) * kStep;
    });
    const Index corner = 4 * source.width + 4;
    std::vector<float> of_bytes(rows * kStride, kUntouched), of_floats = of_bytes;
    const auto check_floats = [&] {
      std::vector<float> floats;
      for (const double value : source.values) floats.push_back(static_cast<float>(value));
      kernels<QuarterKernels>().of_floats(&floats[corner], source.width, rows, columns,
                                          of_floats.data(), kStride);
      const Planes expected = twin::pooled(source, image::tent_window(4));
      for (int i = 0; i < rows * kStride; ++i) {
        const int y = i / kStride, x = i % kStride;
        CHECK_NEAR(of_floats[i], x < columns ? expected(y + 1, x + 1) : kUntouched, 1e-6);
      }
    };
    check_floats();
    kernels<QuarterKernels>().of_bytes(&bytes[corner], source.width, kZero, kStep, rows, columns,
                                       of_bytes.data(), kStride);
    CHECK(of_bytes == of_floats);
    for (int hole = 0; hole < 5; ++hole) source.values[random() % source.values.size()] = kMissing;
    check_floats();
  }
}

}  // namespace edgefold::tests
