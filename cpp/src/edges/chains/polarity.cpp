#include "edges/chains/polarity.hpp"

#include <cmath>
#include <unordered_map>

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

}  // namespace

void agree_on_polarity(const PointStore& store) {
  Point* const points = store.rows().points;
  const std::vector<int> doubtful = doubtful_points(store);
  const auto pixel = [&](int i, int dx, int dy) {
    const auto nearest = [](std::int32_t place) {
      return ((place >> (Point::kFractionBits - 1)) + 1) >> 1;
    };
    return (nearest(points[i].y) + dy) * (std::int64_t{1} << 32) + nearest(points[i].x) + dx;
  };
  std::unordered_map<std::int64_t, int> unvisited(2 * doubtful.size());
  for (const int i : doubtful) unvisited.emplace(pixel(i, 0, 0), i);

  struct Member {
    int index;
    float way;  // 1 if it faces as the first does, else -1
  };
  std::vector<Member> run;
  for (const int first : doubtful) {
    if (!unvisited.erase(pixel(first, 0, 0))) continue;
    run.assign(1, {first, 1});
    double vote = 0;
    for (std::size_t k = 0; k < run.size(); ++k) {
      const auto [i, way] = run[k];
      vote += way * store.rows().lumas[i];
      for (int step = 0; step < 9; ++step) {
        const auto found = unvisited.find(pixel(i, step % 3 - 1, step / 3 - 1));
        if (found == unvisited.end()) continue;
        const float alike = std::cos(points[found->second].direction - points[i].direction);
        if (std::abs(alike) < 0.5f) continue;
        run.push_back({found->second, alike > 0 ? way : -way});
        unvisited.erase(found);
      }
    }
    for (const auto& [i, way] : run) {
      if ((way > 0) != (vote >= 0)) reverse(points[i], store.rows().keys[i]);
    }
  }
}

}  // namespace edgefold
