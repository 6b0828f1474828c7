// Edges through a mapping. Its derivatives at each point come from four places around it.
#include <stdexcept>
#include <string>

#include "base/threads.hpp"
#include "edgefold/edges.hpp"
#include "measure/geometry.hpp"
#include "measure/robust.hpp"

namespace ef {
namespace {

using edgefold::measure::norm;

constexpr double kStep = 2;  // px; long enough for a mapping that works in single precision
enum Probe { kOn, kAhead, kBehind, kBright, kDark, kProbes };

// Those along the edge follow its curve.
void add_probes(const EdgePoint& p, double step, std::vector<Position>& places) {
  const double nx = step * std::cos(p.direction), ny = -step * std::sin(p.direction);
  const double bend = p.curvature * step / 2, x = p.x + bend * nx, y = p.y + bend * ny;
  places.insert(
      places.end(),
      {{p.x, p.y}, {x - ny, y + nx}, {x + ny, y - nx}, {p.x + nx, p.y + ny}, {p.x - nx, p.y - ny}});
}

// Moves `p` to its mapped probes, and returns the factor by which lengths grow there.
double carry(EdgePoint& p, const Position* at, double step) {
  const double tx = at[kAhead].x - at[kBehind].x, ty = at[kAhead].y - at[kBehind].y;
  const double along = norm(tx, ty);
  double nx = ty / along, ny = -tx / along;
  const double across = (at[kBright].x - at[kDark].x) * nx + (at[kBright].y - at[kDark].y) * ny;
  if (across < 0) nx = -nx, ny = -ny;  // a mirror
  const double bend = (at[kAhead].x + at[kBehind].x - 2 * at[kOn].x) * nx +
                      (at[kAhead].y + at[kBehind].y - 2 * at[kOn].y) * ny;
  const double stretch = std::abs(across) / (2 * step);
  constexpr float kMostDirection = 3.1415925f;  // the float nearest pi lies above pi
  p.x = at[kOn].x, p.y = at[kOn].y;
  p.direction =
      std::clamp(static_cast<float>(std::atan2(0.0 - ny, nx)), -kMostDirection, kMostDirection);
  p.curvature = static_cast<float>(4 * bend / (along * along));
  p.blur = static_cast<float>(p.blur * stretch),
  p.position_std = static_cast<float>(p.position_std * stretch);
  return std::sqrt(stretch * along / (2 * step));
}

}  // namespace

Edges transformed(const Edges& edges, const std::function<void(std::vector<Position>&)>& mapping) {
  if (edges.points.empty()) return edges;
  const double step = kStep * edges.pixel_size;
  std::vector<Position> places;
  places.reserve(kProbes * edges.points.size());
  edgefold::InterruptPoll poll;
  for (const EdgePoint& p : edges.points) poll(), add_probes(p, step, places);
  mapping(places);
  if (places.size() != kProbes * edges.points.size())
    throw std::invalid_argument("the mapping must give one place for each that it takes");

  Edges result = edges;
  std::vector<double> growths;
  for (std::size_t i = 0; i < result.points.size(); ++i, poll()) {
    EdgePoint& p = result.points[i];
    const double growth = growths.emplace_back(carry(p, &places[kProbes * i], step));
    if (!(growth > 0) || !std::isfinite(growth + p.x + p.y)) {
      throw std::invalid_argument("the mapping is not finite and one to one near (" +
                                  std::to_string(edges.points[i].x) + ", " +
                                  std::to_string(edges.points[i].y) + ")");
    }
  }
  result.pixel_size *= edgefold::measure::median(std::move(growths));
  return result;
}

}  // namespace ef
