#include "image/pooling_kernels.hpp"
#include "image/quarter_kernels.hpp"
#include "simd/shorts.hpp"

namespace edgefold {
namespace {

template <int kSize>
struct Count {
  static constexpr int size = kSize;
};

// Adds four pixels under the half of a tent that begins at tap `first`.
template <class Tap>
EDGEFOLD_INLINE Floats half_tent(int first, Floats sum, Tap tap) {
  EDGEFOLD_UNROLL(4)
  for (int k = 0; k < 4; ++k) sum = fma(tap(k), Floats(tent(first + k, 4)), sum);
  return sum;
}

void of_floats(const float* corner, std::ptrdiff_t from_stride, int rows, int columns, float* to,
               std::ptrdiff_t stride) {
  // The sums down the columns, dealt by their place in a quad.
  alignas(64) float phases[QuarterKernels::kMostRows][4][QuarterKernels::kMostColumns + kLanes];
  const auto sum_down = [&](int x, auto vectors) EDGEFOLD_IN_PLACE {
    const float* from = corner + 4 * x - 2 * from_stride - 2;
    Floats begun[4] = {0, 0, 0, 0};
    for (int y = -1; y < rows; ++y, from += 4 * from_stride) {
      Floats sums[4] = {0, 0, 0, 0}, dealt[4];
      EDGEFOLD_UNROLL(4)
      for (int i = 0; i < decltype(vectors)::size; ++i) {
        const float* const at = from + i * kLanes;
        const Floats taps[] = {held(load(at)), held(load(at + from_stride)),
                               held(load(at + 2 * from_stride)), held(load(at + 3 * from_stride))};
        sums[i] = half_tent(4, begun[i], [&](int k) { return taps[k]; });
        begun[i] = half_tent(0, 0, [&](int k) { return taps[k]; });
      }
      deal_quads(sums, dealt);
      for (int k = 0; k < 4 && y >= 0; ++k) store(phases[y][k] + x, dealt[k]);
    }
  };
  int end = 0;
  for (; end < columns; end += kLanes) sum_down(end, Count<4>{});
  sum_down(end, Count<1>{});

  for (int y = 0; y < rows; ++y, to += stride) {
    for (int x = 0; x < columns; x += kLanes) {
      const Floats rising = half_tent(0, 0, [&](int k) { return load(phases[y][k] + x); });
      store_some(to + x, columns - x,
                 half_tent(4, rising, [&](int k) { return load(phases[y][k] + x + 1); }));
    }
  }
}

// The weights of each half of the tent are 1, 3, 5 and 7, over 32.
void of_bytes(const std::uint16_t* corner, std::ptrdiff_t from_stride, float zero, float step,
              int rows, int columns, float* to, std::ptrdiff_t stride) {
  constexpr int kWords = 2 * kLanes;
  alignas(64) std::uint16_t sums[QuarterKernels::kMostRows + 1]
                                [4 * QuarterKernels::kMostColumns + 2 * kWords];
  for (int x = 0; x < 4 * columns + 4; x += kWords) {
    const std::uint16_t* from = corner + x - 2 * from_stride - 2;
    Words begun = 0;
    for (int y = 0; y <= rows; ++y, from += 4 * from_stride) {
      const Words a = load(from), b = load(from + from_stride), c = load(from + 2 * from_stride),
                  d = load(from + 3 * from_stride);
      const Words last_two = c + d, last_three = b + last_two, all = a + last_three,
                  ramp = d + last_two + last_three, rising = all + ramp + ramp;
      (begun + (all << 3) - rising).store_aligned(sums[y] + x);
      begun = rising;
    }
  }

  const Ints rising = alternating(1 | 3 << 16, 5 | 7 << 16),
             falling = alternating(7 | 5 << 16, 3 | 1 << 16);
  const Floats factor = step / 1024, offset = -zero * step;
  for (int y = 1; y <= rows; ++y, to += stride) {
    const auto halves = [&](int x) EDGEFOLD_IN_PLACE {
      return multiply_pairs(as_ints(load(sums[y] + x)), rising) +
             multiply_pairs(as_ints(load(sums[y] + x + 4)), falling);
    };
    for (int x = 0; x < columns; x += kLanes) {
      const Ints tents = sums_of_neighbours(halves(4 * x), halves(4 * x + kWords));
      store_some(to + x, columns - x, fma(to_floats(tents), factor, offset));
    }
  }
}

}  // namespace

template <>
const QuarterKernels& kernel_table<QuarterKernels, kIsa>() {
  static constexpr QuarterKernels table{of_floats, of_bytes};
  return table;
}

}  // namespace edgefold
