// The binomial filter [1 4 6 4 1] / 16, both ways, on floats.
#pragma once

#include "edges/candidates/block.hpp"
#include "simd/lanes.hpp"

namespace edgefold {
namespace {

// Without the division.
EDGEFOLD_INLINE Floats binomial(Floats a, Floats b, Floats c, Floats d, Floats e) {
  return fma(c, Floats(6), fma(b + d, Floats(4), a + e));
}

// The same filter down a column, as four sums of neighbours in a row.
template <class Vector>
class Cascade {
 public:
  EDGEFOLD_INLINE Vector operator()(Vector value) {
    for (Vector& last : last_) {
      const Vector sum = value + last;
      last = value, value = sum;
    }
    return value;
  }

 private:
  Vector last_[4] = {0, 0, 0, 0};
};

// Where `to` is NaN, the mean over the pixels that are there; NaN if none is.
void smooth_around_holes(const float* pixels, int rows, float* to) {
  Cascade<Floats> sums, weights;
  for (int y = -4; y < rows; ++y) {
    Floats values[5], present[5];
    for (int x = 0; x < 5; ++x) {
      const Floats value = load(pixels + (y + 2) * Block::kStride + x - 2);
      values[x] = select(value == value, value, Floats(0));
      present[x] = choose(value == value, 1, 0);
    }
    const Floats sum = sums(binomial(values[0], values[1], values[2], values[3], values[4])),
                 weight =
                     weights(binomial(present[0], present[1], present[2], present[3], present[4]));
    if (y < 0) continue;
    const Floats plain = load(to + y * Block::kStride);
    store(to + y * Block::kStride, select(plain == plain, plain, sum / weight));
  }
}

// One vector wide and the whole block high, with the rows that it needs again in registers.
// Returns whether it met no hole.
EDGEFOLD_APART bool smooth_column(const float* pixels, int rows, float* to) {
  Cascade<Floats> cascade;
  const auto next = [&](const float* at) EDGEFOLD_IN_PLACE {
    return cascade(binomial(load(at - 2), load(at - 1), load(at), load(at + 1), load(at + 2)));
  };
  for (int y = -2; y < 2; ++y) next(pixels + y * Block::kStride);
  // A hole spreads over five rows, so one in five shows it. The cascade's registers come round in
  // five too. The planes have room for the rows too many.
  Floats sum = 0;
  const float* from = pixels + 2 * Block::kStride;
  for (float *row = to, *const end = to + rows * Block::kStride; row < end;
       row += 5 * Block::kStride, from += 5 * Block::kStride) {
    EDGEFOLD_UNROLL(5)
    for (int y = 0; y < 5; ++y) {
      const Floats value = next(from + y * Block::kStride) * (1.0f / 256);
      store(row + y * Block::kStride, value);
      if (y == 0) sum += value;
    }
  }
  sum += load(to + (rows - 1) * Block::kStride);
  if (none(sum != sum)) return true;
  const auto has_hole = [&](int y) { return any(isnan(load(to + y * Block::kStride))); };
  for (int y = 0; y < rows; ++y) {
    const int first = y;
    while (y < rows && has_hole(y)) ++y;
    if (y > first)
      smooth_around_holes(pixels + first * Block::kStride, y - first, to + first * Block::kStride);
  }
  return false;
}

void smooth_floats(Block& block) {
  block.is_complete = true;
  for (int k = 0; k < block.channels; ++k) {
    const int top = k * Block::kPlane - Block::kSmoothHalo * Block::kStride;
    for (int x = -Block::kPixelHalo; x < block.columns + Block::kSmoothHalo; x += kLanes) {
      block.is_complete &= smooth_column(
          block.pixels + top + x, block.rows + 2 * Block::kSmoothHalo, block.smooth + top + x);
    }
  }
}

}  // namespace
}  // namespace edgefold
