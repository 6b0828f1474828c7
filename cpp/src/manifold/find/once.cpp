#include "manifold/find/once.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/threads.hpp"

namespace edgefold {
namespace {

using Eigen::Index;

// A sighting repeats a better one if that one's window holds its middle, or a third of its shape.
bool repeats(const Sighting& sighting, const ef::Match& better, const Feature& feature) {
  const Rows<bool>& window = feature.window();
  const Index dy = sighting.match.y - better.y, dx = sighting.match.x - better.x;
  if (std::abs(dy) >= window.rows() || std::abs(dx) >= window.cols()) return false;
  const auto is_shared = [&](Index y, Index x) {
    y += dy, x += dx;
    return y >= 0 && y < window.rows() && x >= 0 && x < window.cols() && window(y, x);
  };
  if (is_shared(window.rows() / 2, window.cols() / 2)) return true;

  const Eigen::RowVectorXf shape = feature.shape(sighting.cell, sighting.coordinates.data(), 1);
  const float mean = shape.mean();
  double count = 0, sum = 0, squares = 0, all_squares = 0;
  for (Index y = 0, pixel = 0; y < window.rows(); ++y) {
    for (Index x = 0; x < window.cols(); ++x) {
      if (!window(y, x)) continue;
      const double value = shape[pixel++] - mean;
      all_squares += value * value;
      if (is_shared(y, x)) count += 1, sum += value, squares += value * value;
    }
  }
  return count > 0 && squares - sum * sum / count > all_squares / 3;
}

// The rim of a strong feature can pass for a faint one, too far from the window that reports it.
bool is_outshone(const Sighting& sighting, const std::vector<Sighting>& all,
                 const Rows<bool>& window) {
  constexpr double kFarBetter = 4;
  const Index top = sighting.match.y - window.rows() / 2,
              left = sighting.match.x - window.cols() / 2;
  for (Index y = 0; y < window.rows(); ++y) {
    auto other = std::partition_point(all.begin(), all.end(), [&](const Sighting& each) {
      return std::pair<Index, Index>(each.match.y, each.match.x) < std::pair(top + y, left);
    });
    for (; other != all.end() && other->match.y == top + y && other->match.x < left + window.cols();
         ++other) {
      if (window(y, other->match.x - left) && other->rank > kFarBetter * sighting.rank) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<ef::Match> each_once(const std::vector<Sighting>& sightings, const Feature& feature) {
  std::vector<std::pair<double, std::size_t>> best_first;
  for (std::size_t k = 0; k < sightings.size(); ++k) best_first.emplace_back(-sightings[k].rank, k);
  std::sort(best_first.begin(), best_first.end());

  // Each match is listed in its own window-sized square of the image and the eight around it.
  const auto square_of = [&](const ef::Match& match, int down, int right) {
    return (std::int64_t{match.y} / feature.window().rows() + down) * (std::int64_t{1} << 32) +
           match.x / feature.window().cols() + right;
  };
  std::unordered_map<std::int64_t, std::vector<std::size_t>> near;
  std::vector<ef::Match> matches;
  InterruptPoll poll;
  for (const auto& entry : best_first) {
    poll();
    const Sighting& sighting = sightings[entry.second];
    const std::vector<std::size_t>& rivals = near[square_of(sighting.match, 0, 0)];
    const auto is_repeated = [&](std::size_t k) { return repeats(sighting, matches[k], feature); };
    if (std::any_of(rivals.begin(), rivals.end(), is_repeated)) continue;
    if (is_outshone(sighting, sightings, feature.window())) continue;
    for (const int down : {-1, 0, 1}) {
      for (const int right : {-1, 0, 1})
        near[square_of(sighting.match, down, right)].push_back(matches.size());
    }
    matches.push_back(sighting.match);
  }
  std::stable_sort(matches.begin(), matches.end(),
                   [](const ef::Match& a, const ef::Match& b) { return a.score > b.score; });
  return matches;
}

}  // namespace edgefold
