// Finds the starts that lie near an end.
#pragma once

#include <cstdint>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "base/buffer.hpp"
#include "image/tile.hpp"

namespace edgefold {

inline constexpr const char* kNotOfOneImage =
    "contours need finite points of one image, with directions in (-pi, pi]";

// Places are in fixed point, from the first point.
inline constexpr int kFractionBits = 8, kPerPixel = 1 << kFractionBits;

inline std::int32_t to_fixed(double offset) {
  constexpr double kLongestSide = 1 << 21;
  if (!(std::abs(offset) < kLongestSide)) throw std::invalid_argument(kNotOfOneImage);
  return static_cast<std::int32_t>(offset * kPerPixel);
}

// Starts by their cells. Cells side by side have slots side by side, and rows are hashed, so that
// neither memory nor time depends on the image's area. An End has `x` and `y` in fixed point, and a
// `reach` in px.
template <class End>
class Grid {
 public:
  using Pair = std::pair<const End*, const End*>;

  // A cell's side is 2 to the `cell_bits` px, and is best about twice the usual reach.
  Grid(const End* starts, int count, int cell_bits) : shift_(cell_bits + kFractionBits) {
    for (int k = 0; k < count; ++k)
      left_ = std::min(left_, starts[k].x >> shift_),
      right_ = std::max(right_, starts[k].x >> shift_);
    while (mask_ < 2u * count) mask_ = 2 * mask_ + 1;
    firsts_.resize(std::size_t{mask_} + (right_ - left_) + 3);
    const auto slot = [&](const End& start) {
      return slot_of(start.y >> shift_, start.x >> shift_);
    };
    for (int k = 0; k < count; ++k) ++firsts_[slot(starts[k]) + 2];
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    End* const sorted = sorted_.reserve(count + kAtOnce);
    std::fill_n(sorted + count, kAtOnce, End{});
    for (int k = 0; k < count; ++k) sorted[firsts_[slot(starts[k]) + 1]++] = starts[k];
  }

  const End* sorted() const { return sorted_.data(); }

  // Appends the starts within reach of the end, and returns the new `size`. Most cells have few,
  // and no branch could foresee how many.
  std::size_t near(const End& end, Buffer<Pair>& pairs, std::size_t size) const {
    const auto reach = static_cast<std::int64_t>(end.reach * kPerPixel);
    const auto column = [&](std::int64_t x) { return std::clamp<int>(x >> shift_, left_, right_); };
    const int left = column(end.x - reach), right = column(end.x + reach);
    const std::int64_t x = end.x, y = end.y;
    for (int row = (y - reach) >> shift_, bottom = (y + reach) >> shift_; row <= bottom; ++row) {
      const End *start = sorted() + firsts_[slot_of(row, left)],
                *const last = sorted() + firsts_[slot_of(row, right) + 1];
      Pair* const to = pairs.grow(size + (last - start) + kAtOnce, size);
      do {
        EDGEFOLD_UNROLL(4)
        for (int k = 0; k < kAtOnce; ++k, ++start) {
          const std::int64_t dx = start->x - x, dy = start->y - y;
          to[size] = {&end, start};
          size += (start < last) & (dx * dx + dy * dy < reach * reach);
        }
      } while (start < last);
    }
    return size;
  }

 private:
  static constexpr int kAtOnce = 4;

  std::size_t slot_of(std::uint32_t row, int column) const {
    return std::size_t{row * 0x9E3779B1u & mask_} + (column - left_);
  }

  int shift_, left_ = 0, right_ = 0;
  std::uint32_t mask_ = 1;
  std::vector<std::int32_t> firsts_;
  Buffer<End> sorted_;
};

}  // namespace edgefold
