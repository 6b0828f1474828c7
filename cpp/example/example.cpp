// Renders a disc, measures it, and exits with 0 if the diameter is right.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <edgefold/edgefold.hpp>
#include <vector>

int main() {
  const int width = 320, height = 240;
  const double diameter = 150.6, centre_x = 161.3, centre_y = 118.8, blur = 1;

  std::vector<std::uint8_t> pixels;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double outside = std::hypot(x - centre_x, y - centre_y) - diameter / 2;
      const double light = std::erfc(outside / (blur * std::sqrt(2.0))) / 2;
      pixels.push_back(static_cast<std::uint8_t>(std::lround(30 + 200 * light)));
    }
  }

  const ef::Edges edges = ef::detect({pixels.data(), width, height});
  const ef::CircleFit circle = ef::fit_circle(edges);
  std::printf("diameter %.3f +- %.3f px at (%.3f, %.3f), from %zu points\n", 2 * circle.radius,
              2 * circle.radius_std, circle.x, circle.y, edges.points.size());
  return std::abs(2 * circle.radius - diameter) < 0.05 ? 0 : 1;
}
