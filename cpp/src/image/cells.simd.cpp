// A lane is a cell.
#include "image/cell_kernels.hpp"
#include "simd/gathers.hpp"

namespace edgefold {
namespace {

using Cell = Floats[kCellSide][kCellSide];
constexpr int kInnerSide = kCellSide - 4;

struct PutLanes {
  CellMeasures* to;
  int count;

  EDGEFOLD_INLINE void operator()(float CellMeasures::* measure, Floats value) const {
    float lanes[kLanes];
    store(lanes, value);
    for (int lane = 0; lane < kLanes && lane < count; ++lane) to[lane].*measure = lanes[lane];
  }
};

// Calls visit(y, x, value, green) for each pixel of the cells from `first` on.
template <int kChannels, class Visit>
EDGEFOLD_INLINE void for_each_pixel(const float* first, CellKernels::Mix mix, Visit visit) {
  const Indices cells(to_ints(lane_numbers()) * CellGroup::kStride);
  for (int i = 0; i < kCellPixels; i += 4) {
    Floats values[4 * kChannels];
    gather_four<kChannels>(first + i * kChannels, cells.of, values);
    EDGEFOLD_UNROLL(4)
    for (int k = 0; k < 4; ++k) {
      const Floats *const pixel = values + k * kChannels, green = pixel[kChannels > 1];
      Floats value = green;
      if constexpr (kChannels > 1)
        value = mix.green * green + (mix.red * (pixel[0] - green) + mix.blue * (pixel[2] - green));
      visit(i / kCellSide, i % kCellSide + k, value, green);
    }
  }
}

void read_plane(const CellGroup& cells, int first, CellKernels::Mix mix, Cell& cell, PutLanes put) {
  Floats last = 0, missing = 0, last_green = NAN, least = HUGE_VALF;
  const auto take = [&](int y, int x, Floats value, Floats green) EDGEFOLD_IN_PLACE {
    missing = incr_if(missing, value != value);
    cell[y][x] = last = select(value == value, value, last);
    const Floats difference = abs(green - last_green);
    least = min(least, select(difference > 0.0f, difference, Floats(HUGE_VALF)));
    last_green = green;
  };
  const float* const values = cells.values + first * CellGroup::kStride;
  cells.channels == 1   ? for_each_pixel<1>(values, mix, take)
  : cells.channels == 3 ? for_each_pixel<3>(values, mix, take)
                        : for_each_pixel<4>(values, mix, take);
  put(&CellMeasures::missing, missing), put(&CellMeasures::least_difference, least);
}

struct Extremes {
  Floats low = HUGE_VALF, high = -HUGE_VALF;

  EDGEFOLD_INLINE void add(Floats for_low, Floats for_high) {
    low = min(low, for_low), high = max(high, for_high);
  }
};

Extremes measure_extremes(const Cell& cell, PutLanes put) {
  Extremes single, shared, columns[kCellSide];
  for (int y = 0; y < kCellSide; y += 2) {
    Extremes upper, lower;
    for (int x = 0; x < kCellSide; x += 2) {
      const Floats a = cell[y][x], b = cell[y][x + 1], c = cell[y + 1][x], d = cell[y + 1][x + 1];
      upper.add(min(a, b), max(a, b)), lower.add(min(c, d), max(c, d));
      columns[x].add(min(a, c), max(a, c)), columns[x + 1].add(min(b, d), max(b, d));
      shared.add(max(max(a, b), max(c, d)), min(min(a, b), min(c, d)));
    }
    shared.add(min(upper.high, lower.high), max(upper.low, lower.low));
  }
  for (const Extremes& column : columns)
    single.add(column.low, column.high), shared.add(column.high, column.low);
  put(&CellMeasures::lowest, single.low), put(&CellMeasures::span, single.high - single.low);
  put(&CellMeasures::dark, shared.low), put(&CellMeasures::bright, shared.high);
  return single;
}

// Leaves the residual in `cell`, in units of the span, whose powers neither overflow nor vanish.
void remove_plane(Cell& cell, Extremes extremes, PutLanes put) {
  constexpr float kMiddle = (kCellSide - 1) / 2.0f, kSpread = (kCellPixels - 1) / 12.0f;
  const Floats span = extremes.high - extremes.low, inverse = 1.0f / at_least(span, 1e-30f);
  Floats mean = 0, inner = 0, across = 0, down = 0, lowests = 0, highests = 0;
  for (int y = 0; y < kCellSide; ++y) {
    Floats sum = 0, moment = 0;
    EDGEFOLD_UNROLL(16)
    for (int x = 0; x < kCellSide; ++x) {
      Floats& value = cell[y][x];
      lowests = incr_if(lowests, value == extremes.low);
      highests = incr_if(highests, value == extremes.high);
      value = (value - extremes.low) * inverse;
      sum += value, moment += (x - kMiddle) * value;
    }
    if (y >= 2 && y < kCellSide - 2)
      inner += sum - (cell[y][0] + cell[y][1] + cell[y][kCellSide - 2] + cell[y][kCellSide - 1]);
    mean += sum, across += moment, down += (y - kMiddle) * sum;
  }
  mean *= 1.0f / kCellPixels;
  across *= 1 / (kCellPixels * kSpread), down *= 1 / (kCellPixels * kSpread);

  Floats second = 0, third = 0, fourth = 0;
  for (int y = 0; y < kCellSide; ++y) {
    const Floats middle = mean + (y - kMiddle) * down;
    EDGEFOLD_UNROLL(16)
    for (int x = 0; x < kCellSide; ++x) {
      const Floats value = cell[y][x] -= middle + (x - kMiddle) * across, square = value * value;
      second += square, third += square * value, fourth += square * square;
    }
  }
  put(&CellMeasures::mean, extremes.low + span * mean);
  put(&CellMeasures::inner_mean, extremes.low + span * inner * (1.0f / (kInnerSide * kInnerSide)));
  put(&CellMeasures::ties, max(lowests, highests));
  put(&CellMeasures::pixel, second * (1.0f / (kCellPixels - 3)));
  put(&CellMeasures::third_moment, third * (1.0f / kCellPixels));
  put(&CellMeasures::fourth_moment, fourth * (1.0f / kCellPixels));
}

struct Tensor {
  Floats xx = 0, xy = 0, yy = 0;

  EDGEFOLD_INLINE void add(Floats x, Floats y) { xx += x * x, xy += x * y, yy += y * y; }
  EDGEFOLD_INLINE Floats smaller_eigenvalue() const {
    return at_least(0.5f * (xx + yy - sqrt((xx - yy) * (xx - yy) + 4.0f * xy * xy)), 0);
  }
};

// By odd-even transposition, which spoils the values' order.
template <int kCount>
EDGEFOLD_INLINE Floats median(Floats (&values)[kCount]) {
  for (int round = 0; round < kCount; round += 2) {
    EDGEFOLD_UNROLL(2)
    for (int first = 0; first < 2; ++first) {
      EDGEFOLD_UNROLL(12)
      for (int i = first; i + 1 < kCount; i += 2) {
        const Floats a = values[i], b = values[i + 1];
        values[i] = min(a, b), values[i + 1] = max(a, b);
      }
    }
  }
  return 0.5f * (values[(kCount - 1) / 2] + values[kCount / 2]);
}

Floats coherence(const Cell& cell) {
  Tensor tensor;
  for (int y = 1; y + 1 < kCellSide; ++y) {
    Floats smooth[kCellSide], rise[kCellSide];
    EDGEFOLD_UNROLL(16)
    for (int x = 0; x < kCellSide; ++x) {
      smooth[x] = cell[y - 1][x] + cell[y + 1][x] + 2.0f * cell[y][x];
      rise[x] = cell[y + 1][x] - cell[y - 1][x];
      if (x >= 2) tensor.add(smooth[x] - smooth[x - 2], rise[x - 2] + rise[x] + 2.0f * rise[x - 1]);
    }
  }
  const Floats coherence =
      1.0f - 2.0f * tensor.smaller_eigenvalue() / at_least(tensor.xx + tensor.yy, 1e-30f);
  return coherence * coherence;
}

// The last factor of each measure below is from 20,000 cells of unit white noise.

Floats roughness(const Cell& cell) {
  Floats windows[25];
  for (int i = 0; i < 25; ++i) {
    Tensor tensor;  // along the diagonals, which changes no eigenvalue
    EDGEFOLD_UNROLL(9)
    for (int k = 0; k < 9; ++k) {
      const int y = i / 5 * 3 + k / 3, x = i % 5 * 3 + k % 3;
      tensor.add(cell[y + 1][x + 1] - cell[y][x], cell[y + 1][x] - cell[y][x + 1]);
    }
    windows[i] = tensor.smaller_eigenvalue();
  }
  return median(windows) * (1 / 9.56f);
}

using Inner = Floats[kCellSide][kInnerSide];  // the last four rows are scratch

// [1 4 6 4 1] both ways, which smooths; or with the fours negative, the fourth difference.
void filter(const Cell& cell, float four, Inner& to) {
  const auto taps = [&](const Floats* at, int step) EDGEFOLD_IN_PLACE {
    return at[0] + at[4 * step] + four * (at[step] + at[3 * step]) + 6.0f * at[2 * step];
  };
  for (int y = 0; y < kCellSide; ++y) {
    EDGEFOLD_UNROLL(12)
    for (int x = 0; x < kInnerSide; ++x) to[y][x] = taps(cell[y] + x, 1);
  }
  for (int x = 0; x < kInnerSide; ++x) {
    Floats column[kCellSide];
    EDGEFOLD_UNROLL(16)
    for (int y = 0; y < kCellSide; ++y) column[y] = to[y][x];
    EDGEFOLD_UNROLL(12)
    for (int y = 0; y < kInnerSide; ++y) to[y][x] = taps(column + y, 1);
  }
}

void measure_grain(const Cell& cell, PutLanes put) {
  Inner detail;
  filter(cell, -4, detail);
  Floats windows[16], all = 0, coarser = 0;
  for (int i = 0; i < 16; ++i) {
    windows[i] = 0;
    EDGEFOLD_UNROLL(9)
    for (int k = 0; k < 9; ++k) {
      const Floats value = detail[i / 4 * 3 + k / 3][i % 4 * 3 + k % 3];
      windows[i] += value * value;
    }
    all += windows[i];
  }
  for (int y = 1; y < kInnerSide; ++y) {
    EDGEFOLD_UNROLL(11)
    for (int x = 1; x < kInnerSide; ++x) {
      const Floats sum =
          (detail[y - 1][x - 1] + detail[y][x - 1]) + (detail[y - 1][x] + detail[y][x]);
      coarser += sum * sum;
    }
  }
  put(&CellMeasures::grain, median(windows) * (1 / 3.36e4f));
  put(&CellMeasures::mean_grain, all * (1.0f / (144 * 4900)));
  put(&CellMeasures::coarser_grain, coarser * (1.0f / (121 * 784)));
}

// With the plane gone, only the three terms of the second degree are left to fit.
Floats broad(const Cell& cell) {
  constexpr float kSlope[] = {-3, -1, 1, 3}, kBend[] = {1, -1, -1, 1};
  Floats energy = 0, across = 0, down = 0, xx = 0, xy = 0, yy = 0;
  for (int y = 0; y < 4; ++y) {
    for (int x = 0; x < 4; ++x) {
      Floats bin = 0;
      EDGEFOLD_UNROLL(16)
      for (int k = 0; k < 16; ++k) bin += cell[4 * y + k / 4][4 * x + k % 4];
      energy += bin * bin, across += kSlope[x] * bin, down += kSlope[y] * bin;
      xx += kBend[x] * bin, yy += kBend[y] * bin, xy += kSlope[x] * kSlope[y] * bin;
    }
  }
  // The bins' own plane is not quite the pixels'.
  energy -= (across * across + down * down) * (1.0f / 80);
  energy -= (xx * xx + yy * yy) * (1.0f / 16) + xy * xy * (1.0f / 400);
  return at_least(energy, 0) * (1.0f / (16 * 10));
}

void measure_gradient(const Cell& cell, PutLanes put) {
  Inner smooth;
  filter(cell, 4, smooth);
  Tensor tensor;
  for (int y = 1; y + 1 < kInnerSide; ++y) {
    for (int x = 1; x + 1 < kInnerSide; ++x)
      tensor.add(smooth[y][x + 1] - smooth[y][x - 1], smooth[y + 1][x] - smooth[y - 1][x]);
  }
  put(&CellMeasures::gradient, (tensor.xx + tensor.yy) * (1 / 1.164e6f));
  put(&CellMeasures::least_gradient, tensor.smaller_eigenvalue() * (1 / 4.43e5f));
}

void measure(const CellGroup& cells, int count, CellKernels::Mix mix, CellMeasures* measures) {
  for (int first = 0; first < count; first += kLanes) {
    const PutLanes put{measures + first, count - first};
    Cell cell;
    read_plane(cells, first, mix, cell, put);
    remove_plane(cell, measure_extremes(cell, put), put);
    put(&CellMeasures::roughness, roughness(cell));
    put(&CellMeasures::coherence, coherence(cell));
    measure_grain(cell, put);
    put(&CellMeasures::broad, broad(cell));
    measure_gradient(cell, put);
  }
}

}  // namespace

template <>
const CellKernels& kernel_table<CellKernels, kIsa>() {
  static constexpr CellKernels table{measure};
  return table;
}

}  // namespace edgefold
