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

std::vector<int> doubtful_points(const PointStore& store) {
  std::vector<int> doubtful;
  for (int block = 0; block < store.grid().size(); ++block) {
    const auto [first, count] = store.span(block);
    for (int i = first; i < first + count; ++i) {
      if (store.rows().lumas[i] < 1) doubtful.push_back(i);
    }
  }
  return doubtful;
}

// The doubtful points that no run has reached yet, by their pixels.
class Unvisited {
 public:
  struct Slot {
    std::uint32_t pixel = 0;
    std::int32_t point = kEmpty;  // negative once it is visited

    int visit() { return ~(point = ~point); }
  };

  Unvisited(const Point* points, const std::vector<int>& doubtful) : points_(points) {
    std::size_t size = 16;
    while (size < 4 * doubtful.size()) size *= 2;  // so that most pixels find an empty slot
    slots_.resize(size);
    for (const int i : doubtful) {
      if (Slot& slot = find(pixel_of(i)); slot.point == kEmpty) slot = {pixel_of(i), i};
    }
  }

  // Unique, as a Point's coordinates have 16 whole bits.
  std::uint32_t pixel_of(int i) const {
    return nearest(points_[i].x) + kRow * nearest(points_[i].y);
  }
  static constexpr std::uint32_t kRow = 1 << 16;

  // Pixels in a row have their slots in a row.
  Slot& find(std::uint32_t pixel) {
    for (std::uint32_t place = pixel + pixel / kRow * 0x9E3779B1u;; ++place) {
      Slot& slot = slots_[place & (slots_.size() - 1)];
      if ((slot.point == kEmpty) | (slot.pixel == pixel)) return slot;
    }
  }

 private:
  static constexpr std::int32_t kEmpty = INT32_MIN;

  static std::uint32_t nearest(std::int32_t place) {
    return ((place >> (Point::kFractionBits - 1)) + 1) >> 1;
  }

  const Point* points_;
  std::vector<Slot> slots_;
};

}  // namespace

void agree_on_polarity(const PointStore& store) {
  Point* const points = store.rows().points;
  const std::vector<int> doubtful = doubtful_points(store);
  Unvisited unvisited(points, doubtful);

  struct Member {
    int index;
    float way;  // 1 if it faces as the first does, else -1
  };
  std::vector<Member> run;
  for (const int first : doubtful) {
    Unvisited::Slot& own = unvisited.find(unvisited.pixel_of(first));
    if (own.point < 0) continue;
    run.assign(1, {own.visit(), 1});
    double vote = 0;
    for (std::size_t k = 0; k < run.size(); ++k) {
      const auto [i, way] = run[k];
      vote += way * store.rows().lumas[i];
      constexpr std::uint32_t kRow = Unvisited::kRow;
      const std::uint32_t corner = unvisited.pixel_of(i) - kRow - 1;
      for (const std::uint32_t step :
           {0u, 1u, 2u, kRow, kRow + 2, 2 * kRow, 2 * kRow + 1, 2 * kRow + 2}) {
        Unvisited::Slot& found = unvisited.find(corner + step);
        if (found.point < 0) continue;
        const float turn = std::abs(points[found.point].direction - points[i].direction),
                    short_of_half = std::abs(turn - kPi);
        if (std::abs(short_of_half - kPi / 2) < kPi / 6) continue;  // they cross
        run.push_back({found.visit(), short_of_half > kPi / 2 ? way : -way});
      }
    }
    for (const auto& [i, way] : run) {
      if ((way > 0) != (vote >= 0)) reverse(points[i], store.rows().keys[i]);
    }
  }
}

}  // namespace edgefold
