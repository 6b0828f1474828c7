#include "measure/sides.hpp"

#include "base/threads.hpp"

namespace edgefold::measure {
namespace {

constexpr double kShortestSide = 16;  // px
constexpr std::size_t kFewestInSeed = 7;
constexpr int kPasses = 3;

// Douglas and Peucker's runs, longest first.
std::vector<Run> chords(const Path& path, double tolerance) {
  std::vector<Run> done, pending{{0, path.size}};
  while (!pending.empty()) {
    stop_if_interrupted();
    const Run run = pending.back();
    pending.pop_back();
    if (run.size() < 7) continue;
    const auto chord = Line::through({path[run.first], path[run.end - 1]});
    int furthest = 0;
    double most = tolerance;
    for (int i = run.first + 1; i + 1 < run.end; ++i) {
      const double off =
          chord ? std::abs(chord->foot(path[i]).distance) : gap(path[i], path[run.first]);
      if (off > most) most = off, furthest = i;
    }
    if (furthest)
      pending.push_back({run.first, furthest + 1}), pending.push_back({furthest, run.end});
    else
      done.push_back(run);
  }
  std::stable_sort(done.begin(), done.end(), [](Run a, Run b) { return a.size() > b.size(); });
  return done;
}

// The sagitta of a parabola through the middle of the points, scaled to their whole length.
double bow(const Points& points, const Line& line, double length) {
  NormalEquations<3> equations;
  for (std::size_t i = points.size() / 8; i < points.size() - points.size() / 8; ++i) {
    const Foot f = line.foot(points[i]);
    const double t = 2 * f.u / length;
    equations.add({1, t, t * t}, f.distance);
  }
  const auto parabola = equations.solution();
  return parabola ? std::abs((*parabola)[2]) : INFINITY;
}

// Grows a seed into the whole side that it is part of, if that is straight.
std::optional<Run> grow_side(const Path& path, const std::vector<std::uint8_t>& taken, Run run) {
  Points held = path.points(run);
  const double noise = tolerance_of(held);
  for (int pass = 0; held.size() >= kFewestInSeed; ++pass) {
    const auto line = Line::through(held);
    if (!line) break;
    const double rms = rms_from(*line, held), length = gap(held.front(), held.back());
    if (pass == kPasses) {
      const bool is_straight =
          length >= kShortestSide && rms <= std::clamp(noise / 2, 0.005 * length, 0.01 * length) &&
          bow(held, *line, length) <= std::clamp(noise, 0.002 * length, 0.01 * length);
      return is_straight ? std::optional(run) : std::nullopt;
    }
    const double tolerance = std::max(noise, 2.5 * rms);
    const auto is_on = [&](const Point& p) {
      const Foot f = line->foot(p);
      return std::abs(f.distance) < tolerance && runs_along(p, f, 0.95);
    };
    run = regrown(path, taken, run, is_on);
    held = path.points(run, is_on);
  }
  return {};
}

}  // namespace

std::vector<Run> find_sides(const Path& path, std::vector<std::uint8_t>& taken) {
  std::vector<Run> sides;
  for (const Run chord : chords(path, 1 + 2 * tolerance_of(path.points({0, path.size})))) {
    if (taken[path.index(chord.middle())]) continue;
    if (const auto side = grow_side(path, taken, chord)) {
      for (int i = side->first; i < side->end; ++i) taken[path.index(i)] = true;
      sides.push_back(*side);
    }
  }
  return sides;
}

}  // namespace edgefold::measure
