#include "edges/chains/polarity.hpp"

#include <cmath>

namespace edgefold {
namespace {

void reverse(Point& point, std::int32_t& bits) {
  point.direction += point.direction > 0 ? -3.1415925f : 3.1415925f;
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
  Unvisited(const Point* points, const std::vector<int>& doubtful) : points_(points) {
    std::size_t size = 16;
    while (size < 8 * doubtful.size()) size *= 2;  // so that most pixels find an empty slot
    slots_.assign(size, kEmpty);
    for (const int i : doubtful) {
      if (std::int32_t& slot = *find(i, 0, 0); slot == kEmpty) slot = i;
    }
  }

  // The slot of the pixel beside point `i`. It is negative if there is no such point there.
  std::int32_t* find(int i, int dx, int dy) {
    const std::uint32_t x = nearest(points_[i].x) + dx, y = nearest(points_[i].y) + dy;
    for (std::uint32_t place = x + y * 0x9E3779B1u;; ++place) {
      std::int32_t& slot = slots_[place & (slots_.size() - 1)];
      if (slot == kEmpty) return &slot;
      const Point& point = points_[slot < 0 ? ~slot : slot];
      if (nearest(point.x) == x && nearest(point.y) == y) return &slot;
    }
  }

  // Returns the point.
  static int visit(std::int32_t* slot) { return ~(*slot = ~*slot); }

 private:
  static constexpr std::int32_t kEmpty = INT32_MIN;

  static std::uint32_t nearest(std::int32_t place) {
    return ((place >> (Point::kFractionBits - 1)) + 1) >> 1;
  }

  const Point* points_;
  std::vector<std::int32_t> slots_;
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
    std::int32_t* const own = unvisited.find(first, 0, 0);
    if (*own < 0) continue;
    run.assign(1, {Unvisited::visit(own), 1});
    double vote = 0;
    for (std::size_t k = 0; k < run.size(); ++k) {
      const auto [i, way] = run[k];
      vote += way * store.rows().lumas[i];
      for (int step = 0; step < 9; ++step) {
        std::int32_t* const found = unvisited.find(i, step % 3 - 1, step / 3 - 1);
        if (*found < 0) continue;
        const float alike = std::cos(points[*found].direction - points[i].direction);
        if (std::abs(alike) < 0.5f) continue;
        run.push_back({Unvisited::visit(found), alike > 0 ? way : -way});
      }
    }
    for (const auto& [i, way] : run) {
      if ((way > 0) != (vote >= 0)) reverse(points[i], store.rows().keys[i]);
    }
  }
}

}  // namespace edgefold
