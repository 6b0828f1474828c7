#include "edges/chains/polarity.hpp"

#include <cmath>

namespace edgefold {
namespace {

constexpr float kPi = 3.1415925f;  // the float just below

void reverse(Point& point, std::int32_t& bits) {
  point.direction += point.direction > 0 ? -kPi : kPi;
  for (std::int16_t* value : {&point.curvature, &point.shift_slope, &point.direction_slope})
    *value *= -1;
  bits ^= key::kTurn / 2;
}

struct Doubtful {
  int x, y;   // of the nearest pixel
  int index;  // in the store
  float direction, luma;
  int way = 0;  // once a run has reached it: 1 if it faces as the run's first does, else -1
};

std::vector<Doubtful> doubtful_points(const PointStore& store) {
  const PointRows rows = store.rows();
  Buffer<int> memory;
  int *const indices = memory.reserve(store.size() + 1), count = 0;
  for (int block = 0; block < store.grid().size(); ++block) {
    const PointStore::Span span = store.span(block);
    for (int i = span.first; i < span.first + span.count; ++i)
      indices[count] = i, count += rows.lumas[i] < 1;
  }
  const auto nearest = [](std::int32_t place) {
    return ((place >> (Point::kFractionBits - 1)) + 1) >> 1;
  };
  std::vector<Doubtful> doubtful;
  doubtful.reserve(count);
  for (const int* i = indices; i < indices + count; ++i) {
    const Point& point = rows.points[*i];
    doubtful.push_back({nearest(point.x), nearest(point.y), *i, point.direction, rows.lumas[*i]});
  }
  return doubtful;
}

// The first doubtful point in each pixel, at two bits a pixel.
class PixelIndex {
 public:
  explicit PixelIndex(const std::vector<Doubtful>& points) : in_order_(points.size()) {
    int right = left_ = points[0].x, bottom = top_ = points[0].y;
    for (const Doubtful& point : points) {
      left_ = std::min(left_, point.x), right = std::max(right, point.x);
      top_ = std::min(top_, point.y), bottom = std::max(bottom, point.y);
    }
    stride_ = right - left_ + 3;
    const std::size_t count = std::size_t{stride_} * (bottom - top_ + 3) / 32 + 2;
    Word* const words = words_.zeroed(count);
    for (const Doubtful& point : points)
      words[pixel_of(point) / 32].bits |= 1u << pixel_of(point) % 32;
    for (std::size_t k = 1; k < count; ++k)
      words[k].before = words[k - 1].before + bits_in(words[k - 1].bits);
    for (int i = static_cast<int>(points.size()) - 1; i >= 0; --i)
      in_order_[rank(pixel_of(points[i]))] = i;
  }

  int first_at(const Doubtful& point) const { return in_order_[rank(pixel_of(point))]; }

  // Visits those in the eight pixels around, row by row.
  template <class Visit>
  void for_neighbours(const Doubtful& point, Visit visit) const {
    const std::uint32_t corner = pixel_of(point) - stride_ - 1;
    std::uint32_t around = three_from(corner) | (three_from(corner + stride_) & 5) << 4 |
                           three_from(corner + 2 * stride_) << 8;
    for (; around; around &= around - 1) {
      const int bit = lowest_bit(around);
      visit(in_order_[rank(corner + bit / 4 * stride_ + bit % 4)]);
    }
  }

 private:
  struct Word {
    std::uint32_t bits, before;  // the second counts the bits of all earlier words
  };

  // Without an instruction for it, count_bits is a call.
  static std::uint32_t bits_in(std::uint32_t bits) {
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
  }
  std::uint32_t pixel_of(const Doubtful& point) const {
    return (point.y - top_ + 1) * stride_ + (point.x - left_ + 1);
  }
  std::uint32_t rank(std::uint32_t pixel) const {
    const Word word = words_.data()[pixel / 32];
    return word.before + bits_in(word.bits & ((1u << pixel % 32) - 1));
  }
  std::uint32_t three_from(std::uint32_t pixel) const {
    const Word* const word = words_.data() + pixel / 32;
    return (std::uint64_t{word[1].bits} << 32 | word[0].bits) >> pixel % 32 & 7;
  }

  int top_, left_;
  std::uint32_t stride_;
  Buffer<Word> words_;
  std::vector<int> in_order_;
};

}  // namespace

void agree_on_polarity(const PointStore& store) {
  std::vector<Doubtful> doubtful = doubtful_points(store);
  if (doubtful.empty()) return;
  const PixelIndex pixels(doubtful);

  std::vector<Doubtful*> run(doubtful.size() + 1);
  for (Doubtful& first : doubtful) {
    if (first.way || &doubtful[pixels.first_at(first)] != &first) continue;
    first.way = 1, run[0] = &first;
    double vote = 0;
    std::size_t size = 1;
    for (std::size_t k = 0; k < size; ++k) {
      const Doubtful point = *run[k];
      vote += point.way * point.luma;
      pixels.for_neighbours(point, [&](int i) {
        Doubtful& other = doubtful[i];
        const float short_of_half = std::abs(std::abs(other.direction - point.direction) - kPi);
        const bool crosses = std::abs(short_of_half - kPi / 2) < kPi / 6,
                   joins = !other.way & !crosses;
        other.way += joins * point.way * (2 * (short_of_half > kPi / 2) - 1);
        run[size] = &other, size += joins;
      });
    }
    const int side = vote >= 0 ? 1 : -1;
    for (std::size_t k = 0; k < size; ++k) {
      if (const int i = run[k]->index; run[k]->way != side)
        reverse(store.rows().points[i], store.rows().keys[i]);
    }
  }
}

}  // namespace edgefold
