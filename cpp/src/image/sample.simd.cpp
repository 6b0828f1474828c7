// Doubles throughout, since an image's units and offset are not known yet.
#include "image/sample_kernels.hpp"
#include "simd/lanes.hpp"

namespace edgefold {
namespace {

using Doubles = xsimd::batch<double>;

template <int kSide>
using Square = Doubles[kSide][kSide];

template <int kSide>
Doubles rms_about_quadratic(const Square<kSide>& pixels) {
  // Orthogonal polynomials of degrees 0 to 2, and their squared norms.
  constexpr double kMiddle = (kSide - 1) / 2.0, kSpread = (kSide * kSide - 1) / 12.0;
  constexpr double kNorms[] = {kSide, kSide * kSpread, kSide * kSpread * (kSide * kSide - 4) / 15};
  const auto polynomial = [](int degree, int i) {
    return degree == 0 ? 1 : degree == 1 ? i - kMiddle : (i - kMiddle) * (i - kMiddle) - kSpread;
  };
  Doubles terms[3][3] = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, energy = 0;
  for (int y = 0; y < kSide; ++y) {
    Doubles along[3] = {0, 0, 0}, squares = 0;
    EDGEFOLD_UNROLL(8)
    for (int x = 0; x < kSide; ++x) {
      squares += pixels[y][x] * pixels[y][x];
      for (int j = 0; j < 3; ++j) along[j] += polynomial(j, x) * pixels[y][x];
    }
    energy += squares;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; i + j < 3; ++j) terms[i][j] += polynomial(i, y) * along[j];
    }
  }
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; i + j < 3; ++j)
      energy -= terms[i][j] * terms[i][j] * (1 / (kNorms[i] * kNorms[j]));
  }
  return sqrt(max(energy, Doubles(0)) * (1.0 / (kSide * kSide - 6)));
}

// Immerkaer's operator, the second difference along both axes, is blind to level and upright edges.
Doubles least_grain(const Square<8>& pixels) {
  Doubles quarters[2][2] = {{0, 0}, {0, 0}};
  for (int y = 0; y < 6; ++y) {
    Doubles down[8];
    for (int x = 0; x < 8; ++x) down[x] = pixels[y][x] - 2.0 * pixels[y + 1][x] + pixels[y + 2][x];
    for (int x = 0; x < 6; ++x)
      quarters[y / 3][x / 3] += abs(down[x] - 2.0 * down[x + 1] + down[x + 2]);
  }
  // In unit white noise, the median of the least quarter's mean is 3.
  return min(min(quarters[0][0], quarters[0][1]), min(quarters[1][0], quarters[1][1])) * (1.0 / 27);
}

struct Extremes {
  Doubles low = HUGE_VAL, high = -HUGE_VAL;

  EDGEFOLD_INLINE void add(Doubles for_low, Doubles for_high) {
    low = min(low, for_low), high = max(high, for_high);
  }
  EDGEFOLD_INLINE void add(Doubles value) { add(value, value); }
};

void measure_lanes(const BlockGroup& values, const BlockGroup& stored, int first,
                   BlockMeasures* to) {
  const auto put = [&](double BlockMeasures::* measure, Doubles value) {
    double lanes[Doubles::size];
    value.store_unaligned(lanes);
    for (unsigned lane = 0; lane < Doubles::size; ++lane) to[first + lane].*measure = lanes[lane];
  };
  const auto at = [&](int y, int x) {
    return Doubles::load_aligned(values.pixels[y * 8 + x] + first);
  };

  Doubles last = Doubles::load_aligned(stored.pixels[0] + first), least = HUGE_VAL;
  put(&BlockMeasures::stored_value, last);
  for (const auto& pixel : stored.pixels) {
    const Doubles value = Doubles::load_aligned(pixel + first);
    least = min(least, select(value != last, abs(value - last), Doubles(HUGE_VAL)));
    last = value;
  }
  put(&BlockMeasures::least_difference, least);

  Extremes single, shared;
  for (int i = 0; i < 8; ++i) {
    Extremes row, column;
    for (int k = 0; k < 8; ++k) row.add(at(i, k)), column.add(at(k, i));
    single.add(row.low, row.high);
    shared.add(min(row.high, column.high), max(row.low, column.low));
  }

  // Squares are taken in the block's own units, so that they neither overflow nor cancel.
  const Doubles span = single.high - single.low, inverse = 1.0 / span;
  Square<8> scaled;
  Square<4> binned;
  Doubles sum = 0, lowests = 0, highests = 0;
  for (int y = 0; y < 8; y += 2) {
    for (int x = 0; x < 8; x += 2) {
      Extremes square;
      Doubles bin = 0;
      EDGEFOLD_UNROLL(4)
      for (int k = 0; k < 4; ++k) {
        const Doubles value = at(y + k / 2, x + k % 2);
        square.add(value);
        lowests = incr_if(lowests, value == single.low),
        highests = incr_if(highests, value == single.high);
        bin += scaled[y + k / 2][x + k % 2] = (value - single.low) * inverse;
      }
      shared.add(square.high, square.low);
      binned[y / 2][x / 2] = 0.5 * bin;
      sum += bin;
    }
  }
  put(&BlockMeasures::mean, single.low + span * (sum * (1.0 / kBlockPixels)));
  put(&BlockMeasures::lowest, single.low), put(&BlockMeasures::highest, single.high);
  put(&BlockMeasures::lowests, lowests), put(&BlockMeasures::highests, highests);
  put(&BlockMeasures::dark, shared.low), put(&BlockMeasures::bright, shared.high);
  put(&BlockMeasures::fine_noise, span * rms_about_quadratic<8>(scaled));
  put(&BlockMeasures::coarse_noise, span * rms_about_quadratic<4>(binned));
  put(&BlockMeasures::least_grain, span * least_grain(scaled));
}

void measure(const BlockGroup& values, const BlockGroup& stored, BlockMeasures* measures) {
  for (int first = 0; first < BlockGroup::kBlocks; first += Doubles::size)
    measure_lanes(values, stored, first, measures);
}

}  // namespace

template <>
const SampleKernels& kernel_table<SampleKernels, kIsa>() {
  static constexpr SampleKernels table{measure};
  return table;
}

}  // namespace edgefold
