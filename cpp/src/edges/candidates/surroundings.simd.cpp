// Compression, resampling and sharpening leave ripples beside a strong edge, which are too
// structured for the test against noise. So each node's floor is a share of the range in the four
// squares of 8 x 8 pixels that meet there: all of it within a JPEG block that holds the edge, and
// fading to none across the next.
#include "edges/candidates/surroundings.hpp"

#include "edges/candidates/peaks.hpp"
#include "image/transfer.simd.hpp"
#include "simd/gathers.hpp"

namespace edgefold {
namespace {

constexpr int kPitch = Surroundings::kPitch, kStride = Surroundings::kStride;
constexpr float kNone = 1e30f;

// Of the pixels that are present.
struct Extremes {
  Floats low = kNone, high = -kNone;

  EDGEFOLD_INLINE void add(Floats for_low, Floats for_high) {
    low = at_most(for_low, low), high = at_least(for_high, high);
  }
};

// A row of squares. The first lies to the left of the first node.
struct Squares {
  float low[kStride + kMaxLanes], high[kStride + kMaxLanes];
};

// The pixels that may be read. The second of each pair is just outside.
struct Present {
  int top, bottom, left, right;
};

Present present_in(const Block& block) {
  const auto most = [](int a, int b) { return a > b ? a : b; };
  const IntegerPlane& plane = block.integers;
  if (plane.values) return {most(plane.top, -kPitch), plane.bottom, plane.left, plane.right};
  return {-kPitch, block.rows + Block::kPixelHalo, -Block::kPixelMargin,
          block.columns + Block::kPixelMargin};
}

// The extremes down the columns from `x` on, in the rows from `top` to just before `bottom`.
EDGEFOLD_INLINE Extremes down_columns(const Block& block, int channel, int top, int bottom, int x) {
  Extremes columns;
  const IntegerPlane& plane = block.integers;
  if (!plane.values) {
    const float* const pixels = block.pixels + channel * Block::kPlane + x;
    for (int y = top; y < bottom; ++y) {
      const Floats value = load(pixels + y * Block::kStride);
      columns.add(value, value);
    }
  } else if (top < bottom) {
    Ints low = widen(plane.values + top * Block::kStride + x), high = low;
    for (int y = top + 1; y < bottom; ++y) {
      const Ints value = widen(plane.values + y * Block::kStride + x);
      low = min(low, value), high = max(high, value);
    }
    columns = {to_floats(low - plane.zero) * plane.step, to_floats(high - plane.zero) * plane.step};
  }
  return columns;
}

void measure_squares(const Block& block, int channel, int top, int left, int count, Squares& to) {
  const Present present = present_in(block);
  const int first_row = top > present.top ? top : present.top,
            end_row = top + kPitch < present.bottom ? top + kPitch : present.bottom;
  float lows[kPitch * kStride], highs[kPitch * kStride];
  int x = 0;
  for (; x < kPitch * count; x += kLanes) {
    Extremes columns = down_columns(block, channel, first_row, end_row, left + x);
    const Floats place = lane_numbers() + Floats(left + x);
    const Mask inside = (place >= Floats(present.left)) & (place < Floats(present.right));
    store(lows + x, select(inside, columns.low, Floats(kNone)));
    store(highs + x, select(inside, columns.high, Floats(-kNone)));
  }
  for (int first = 0; first < count; first += kLanes) {
    const Indices starts(to_ints(at_most(lane_numbers() + Floats(first), count - 1)) * kPitch);
    Floats low[kPitch], high[kPitch];
    gather_four<2>(lows, starts.of, low), gather_four<2>(highs, starts.of, high);
    Extremes square;
    for (int k = 0; k < kPitch; ++k) square.add(low[k], high[k]);
    store(to.low + first, square.low), store(to.high + first, square.high);
  }
}

// Codes for each unit of light: the chord of the curve.
EDGEFOLD_INLINE Floats codes_per_light(const Curve& curve, Extremes light) {
  const Floats low = clamp(light.low, 0, 1), high = clamp(light.high, low, 1) + 1e-3f;
  return (to_code(curve, high) - to_code(curve, low)) / (high - low);
}

void floors(const Block& block, const Thresholds& thresholds, int rows, int columns,
            Surroundings::Node* nodes) {
  const Surroundings& surroundings = thresholds.surroundings;
  Squares squares[2][3] = {};  // above and below a row of nodes, for each channel
  for (int row = -1; row < rows; ++row) {
    for (int k = 0; k < block.channels; ++k) {
      measure_squares(block, k, surroundings.top + kPitch * row, surroundings.left - kPitch,
                      columns + 1, squares[row & 1][k]);
    }
    for (int x = 0; x < columns && row >= 0; x += kLanes) {
      Floats squared = 0, share = surroundings.share_of_range;
      for (int k = 0; k < block.channels; ++k) {
        Extremes around;
        for (int i = 0; i < 4; ++i) {
          const Squares& side = squares[i / 2][k];
          around.add(load(side.low + x + i % 2), load(side.high + x + i % 2));
        }
        const Floats range = at_least(around.high - around.low, 0);
        squared += range * range;
        if (k == 0 && thresholds.codes > 0)
          share *= thresholds.codes * codes_per_light(thresholds.curve, around);
      }
      const Floats floor = at_least(share * sqrt(squared), surroundings.least_floor);
      float* const to = &nodes[row * kStride + x].floor;
      store(to, zip_lo(floor, Floats(1))), store(to + kLanes, zip_hi(floor, Floats(1)));
    }
  }
}

}  // namespace

template <>
const SurroundingKernels& kernel_table<SurroundingKernels, kIsa>() {
  static constexpr SurroundingKernels table{floors};
  return table;
}

}  // namespace edgefold
