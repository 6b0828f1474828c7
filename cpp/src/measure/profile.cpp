#include "measure/profile.hpp"

#include <utility>

namespace edgefold::measure {
namespace {

// atan2 to within 0.004 rad, and rising with the angle, which is all that a place needs.
double rough_angle(double y, double x) {
  const double across = std::abs(y), along = std::abs(x);
  const double tangent = std::min(across, along) / std::max({across, along, 1e-300});
  const double octant = tangent * (kHalfTurn / 4 + 0.273 * (1 - tangent));
  const double quadrant = across > along ? kHalfTurn / 2 - octant : octant;
  return std::copysign(x < 0 ? kHalfTurn - quadrant : quadrant, y);
}

}  // namespace

Unrolling::Unrolling(const Feet& feet, const Weights& weights) {
  for (std::size_t i = 0; i < feet.size(); ++i)
    if (weights[i] > 0) u_ += feet[i].u, v_ += feet[i].v;
  if (u_ == 0 && v_ == 0) u_ = 1;
}

std::vector<double> Unrolling::places(const Feet& feet, double perimeter) const {
  std::vector<double> places(feet.size());
  const double radius = perimeter / kFullTurn;
  InterruptPoll poll;
  for (std::size_t i = 0; i < feet.size(); ++i, poll()) {
    const Foot& f = feet[i];
    places[i] = radius == 0 ? f.u : radius * rough_angle(f.v * u_ - f.u * v_, f.u * u_ + f.v * v_);
  }
  return places;
}

Profile profile_of(const Points& points, const Feet& feet, const Weights& weights,
                   double perimeter) {
  const std::vector<double> places = Unrolling(feet, weights).places(feet, perimeter);
  std::vector<Station> stations;
  stations.reserve(points.size());
  for (std::size_t i = 0; i < points.size(); ++i)
    if (weights[i] > 0 && std::isfinite(places[i]))
      stations.push_back({i, places[i], feet[i].distance});
  if (stations.empty()) return {{}, 0};
  InterruptPoll poll;
  std::stable_sort(stations.begin(), stations.end(),
                   [&](const Station& a, const Station& b) { return poll(), a.along < b.along; });

  const auto on_shape = [&](const Station& s) {
    const Point& p = points[s.index];
    return Point{p.x - s.distance * feet[s.index].nx, p.y - s.distance * feet[s.index].ny};
  };
  const Point first = on_shape(stations[0]);
  Point last = first;
  double along = 0;
  for (Station& s : stations) {
    const Point here = on_shape(s);
    s.along = along += gap(here, std::exchange(last, here));
  }
  return {std::move(stations), perimeter == 0 ? 0 : along + gap(first, last)};
}

void weigh_by_length(const Profile& profile, Weights& weights) {
  const auto& all = profile.stations;
  if (all.size() < 3) return;
  const auto length = [&](std::size_t k) {
    const std::size_t middle = std::clamp<std::size_t>(k, 1, all.size() - 2);
    return all[middle + 1].along - all[middle - 1].along + 1e-9;
  };
  std::vector<double> lengths;
  for (std::size_t k = 0; k < all.size(); k += sampling_step(all.size()))
    lengths.push_back(length(k));
  const double usual = median(std::move(lengths));
  for (std::size_t k = 0; k < all.size(); ++k)
    weights[all[k].index] *= std::clamp(length(k) / usual, 0.5, 1.5);
}

Profile filtered(const Profile& profile, double cutoff) {
  constexpr double kMerged = 1.0 / 32;  // of the cut-off, which adds 0.1% to the filter's width
  Profile merged{{}, profile.period};
  std::vector<double> counts;
  const auto& all = profile.stations;
  for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
    double along = 0, distance = 0;
    do along += all[end].along, distance += all[end].distance;
    while (++end < all.size() && all[end].along - all[first].along < kMerged * cutoff);
    const double count = counts.emplace_back(end - first);
    merged.stations.push_back({all[(first + end) / 2].index, along / count, distance / count});
  }

  const double sigma = cutoff * std::sqrt(std::log(2.0) / 2) / kHalfTurn;
  const std::ptrdiff_t size = merged.stations.size();
  Profile result = merged;
  InterruptPoll poll;
  for (std::ptrdiff_t k = 0; k < size; ++k) {
    double total = counts[k], sum = total * merged.stations[k].distance;
    for (const int step : {-1, 1}) {
      for (std::ptrdiff_t j = k + step; std::abs(j - k) < size; j += step, poll()) {
        const int laps = j < 0 ? -1 : j >= size;
        const Station& other = merged.stations[j - laps * size];
        const double sigmas =
            (other.along + laps * profile.period - merged.stations[k].along) / sigma;
        if ((laps && profile.period == 0) || !(std::abs(sigmas) < 4)) break;
        const double weight = counts[j - laps * size] * std::exp(-sigmas * sigmas / 2);
        total += weight, sum += weight * other.distance;
      }
    }
    result.stations[k].distance = sum / total;
  }
  return result;
}

}  // namespace edgefold::measure
