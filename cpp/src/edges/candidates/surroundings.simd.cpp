// Compression, resampling and sharpening leave ripples beside a strong edge, which are too
// structured for the test against noise. So each node's floor is a share of the range in the four
// squares of 8 x 8 pixels that meet there: all of it within a JPEG block that holds the edge, and
// fading to none across the next.
#include "edges/candidates/surroundings.hpp"

#include "edges/candidates/peaks.hpp"
#include "image/transfer.simd.hpp"
#include "simd/gathers.hpp"
#include "simd/shorts.hpp"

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

// Widens `extremes` by the columns from `x` on.
template <class T, class Vector>
EDGEFOLD_INLINE Two<Vector> down_columns(const T* const* rows, int x, Two<Vector> extremes) {
  EDGEFOLD_UNROLL(8)
  for (int y = 0; y < kPitch; ++y) {
    const Vector value = load(rows[y] + x);
    if constexpr (std::is_same_v<T, float>) {
      extremes = {at_most(value, extremes.first), at_least(value, extremes.second)};
    } else {
      extremes = {min(value, extremes.first), max(value, extremes.second)};
    }
  }
  return extremes;
}

void measure_squares(const Block& block, int channel, int top, int left, int count, Squares& to) {
  const Present present = present_in(block);
  const int first_row = top > present.top ? top : present.top,
            end_row = top + kPitch < present.bottom ? top + kPitch : present.bottom;
  // Repeating the last row changes no extreme.
  const auto find_rows = [&](const auto* plane, auto* rows) EDGEFOLD_IN_PLACE {
    for (int y = 0; y < kPitch; ++y)
      rows[y] =
          plane + (first_row + y < end_row ? first_row + y : end_row - 1) * Block::kStride + left;
  };
  alignas(64) float lows[kPitch * kStride], highs[kPitch * kStride];
  if (const IntegerPlane plane = block.integers; plane.values) {
    const std::uint16_t* rows[kPitch];
    find_rows(plane.values, rows);
    const Floats offset = -(kWordBias + plane.zero) * plane.step;
    const auto write = [&](float* at, Words words) EDGEFOLD_IN_PLACE {
      const auto [first, second] = biased_floats(words);
      store(at, fma(first, Floats(plane.step), offset));
      store(at + kLanes, fma(second, Floats(plane.step), offset));
    };
    for (int x = 0; x < kPitch * count; x += 2 * kLanes) {
      const auto [low, high] = down_columns(rows, x, Two<Words>{0xffff, 0});
      write(lows + x, low), write(highs + x, high);
    }
  } else {
    const float* rows[kPitch];
    find_rows(block.pixels + channel * Block::kPlane, rows);
    for (int x = 0; x < kPitch * count; x += kLanes) {
      const auto [low, high] = down_columns(rows, x, Two<Floats>{kNone, -kNone});
      store(lows + x, low), store(highs + x, high);
    }
  }
  const auto leave_out = [&](int first, int end) {
    for (int x = first; x < end; ++x) lows[x] = kNone, highs[x] = -kNone;
  };
  leave_out(0, present.left - left);
  const int right = present.right - left < kPitch * count ? present.right - left : kPitch * count;
  leave_out(first_row < end_row ? right : 0, kPitch * ((count + kLanes - 1) / kLanes * kLanes));

  const auto across_squares = [&](const float* columns, float* squares,
                                  auto extreme) EDGEFOLD_IN_PLACE {
    for (int first = 0; first < count; first += kLanes, columns += kPitch * kLanes) {
      Floats halves[kPitch];
      EDGEFOLD_UNROLL(2)
      for (int half = 0; half < kPitch; half += 4) {
        EDGEFOLD_UNROLL(4)
        for (int k = 0; k < 4; ++k) {
          halves[half + k] = join_quads([&](int lane) EDGEFOLD_IN_PLACE {
            return load_quad(columns + kPitch * (lane + k) + half);
          });
        }
      }
      for (int k = 0; k < 4; ++k) halves[k] = extreme(halves[k], halves[4 + k]);
      transpose_within_quads(halves);
      store(squares + first, extreme(extreme(halves[0], halves[1]), extreme(halves[2], halves[3])));
    }
  };
  across_squares(lows, to.low, [](Floats a, Floats b) { return at_most(a, b); });
  across_squares(highs, to.high, [](Floats a, Floats b) { return at_least(a, b); });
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
  float above[kStride];
  for (int row = -1; row <= rows; ++row) {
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
      if (row > 0) {
        float* const to = &nodes[(row - 1) * kStride + x].value;
        store(to, zip_lo(load(above + x), floor));
        store(to + kLanes, zip_hi(load(above + x), floor));
      }
      store(above + x, floor);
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
