#include "contours/of_edges.hpp"

#include <stdexcept>

#include "contours/mask.hpp"

namespace edgefold {
namespace {

struct Columns {
  std::vector<double> x, y;
  std::vector<float> direction, blur;

  Columns(const ef::Edges& edges, double unit) {
    if (edges.points.size() > INT32_MAX / 2)
      throw std::invalid_argument("contours are limited to 2^30 points");
    for (const ef::EdgePoint& point : edges.points) {
      x.push_back(point.x / unit), y.push_back(point.y / unit);
      direction.push_back(point.direction), blur.push_back(point.blur / static_cast<float>(unit));
    }
  }
};

}  // namespace

Contours trace_contours(const ef::Edges& edges, int threads) {
  const Columns c(edges, edges.pixel_size);
  return trace_contours({c.x.data(), c.y.data(), c.direction.data(), c.blur.data(),
                         static_cast<std::int32_t>(c.x.size()), edges.scale},
                        threads);
}

std::vector<std::uint8_t> mask_of(const ef::Edges& edges, const Contours& contours, Index height,
                                  Index width) {
  const Columns c(edges, 1);
  std::vector<std::uint8_t> mask(height * width);
  draw_contours(contours, c.x.data(), c.y.data(), height, width, mask.data());
  return mask;
}

ef::Edges selection(const ef::Edges& edges, const std::int32_t* first, const std::int32_t* last) {
  ef::Edges chosen{{}, edges.noise, edges.scale, edges.pixel_size};
  chosen.points.reserve(last - first);
  for (; first != last; ++first) chosen.points.push_back(edges.points[*first]);
  return chosen;
}

}  // namespace edgefold
