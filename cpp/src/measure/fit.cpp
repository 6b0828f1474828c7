// A consensus search finds the shape, reweighted Gauss-Newton refines it, and a sandwich estimate
// gives its covariance.
#include "measure/fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <type_traits>
#include <utility>

#include "base/threads.hpp"

namespace edgefold::measure {
namespace {

constexpr std::size_t kVoters = 2000;  // points that judge a trial shape
constexpr std::size_t kPolled = 200;   // of those, the ones that turn most trials away
constexpr int kMostTrials = 3000;
constexpr double kWidestBand = 0.1;  // of the RMS radius of the points in it
constexpr double kLeastBand = 0.7;   // px; under half the gap of the closest edges that resolve
// In sigmas. Full weight up to the first keeps a clean fit at plain least squares.
constexpr double kFullWeight = 2.5, kNoWeight = 4.5;

using Weights = std::vector<double>;

// Gauss-Newton with step halving.
template <class Shape>
Shape descend(Shape shape, const Points& points, const Weights& weights, int steps) {
  InterruptPoll poll;
  const auto cost_of = [&](const Shape& trial) {
    double cost = 0;
    for (std::size_t i = 0; i < points.size(); ++i, poll())
      if (weights[i] > 0) cost += weights[i] * std::pow(trial.distance(points[i]), 2);
    return cost;
  };
  while (steps-- > 0) {
    NormalEquations<Shape::size> equations;
    double cost = 0;
    for (std::size_t i = 0; i < points.size(); ++i, poll()) {
      if (weights[i] == 0) continue;
      std::array<double, Shape::size> gradient;
      const double distance = shape.distance(points[i], gradient.data());
      equations.add(gradient, -distance, weights[i]);
      cost += weights[i] * distance * distance;
    }
    auto step = equations.solution();
    if (!step) break;
    double lowered = cost_of(shape.moved(step->data()));
    for (int halvings = 0; !(lowered <= cost); lowered = cost_of(shape.moved(step->data()))) {
      if (++halvings > 12) return shape;
      for (double& part : *step) part /= 2;
    }
    shape = shape.moved(step->data());
    if (lowered >= cost * (1 - 1e-8)) break;
  }
  return shape;
}

// From 1 on the shape to 0 at `band` from it. A point whose edge crosses the shape has no vote.
template <class Shape>
double vote(const Shape& shape, const Point& p, double band) {
  const double distance = shape.distance(p);
  if (!(std::abs(distance) < band)) return 0;
  Point ahead = p;
  ahead.x += 0.1 * p.nx, ahead.y += 0.1 * p.ny;
  const double cosine = std::abs(shape.distance(ahead) - distance) / 0.1;
  return cosine > 0.85 ? 1 - std::pow(distance / band, 2) : 0;
}

// A few points from a neighbourhood of random size, so that one object among many gets its turn.
Points draw_sample(const Points& points, int count, std::minstd_rand& random) {
  const Point& seed = points[random() % points.size()];
  const int rivals = 1 << random() % 5;
  const auto gap = [&](const Point& p) { return std::abs(p.x - seed.x) + std::abs(p.y - seed.y); };
  Points sample{seed};
  while (static_cast<int>(sample.size()) < count) {
    const Point* nearest = &points[random() % points.size()];
    for (int k = 1; k < rivals; ++k)
      if (const Point& p = points[random() % points.size()]; gap(p) < gap(*nearest)) nearest = &p;
    sample.push_back(*nearest);
  }
  return sample;
}

// MSAC (Torr and Zisserman), in which each promising trial is refitted to its supporters.
template <class Shape>
std::optional<Shape> consensus(const Points& points, double band, double least_share) {
  std::minstd_rand random;  // the standard fixes its sequence, so results repeat
  Points voters;
  if (points.size() <= kVoters)
    voters = points;
  else
    while (voters.size() < kVoters) voters.push_back(points[random() % points.size()]);

  Weights votes(voters.size());
  const auto support = [&](const Shape& shape) {
    for (std::size_t i = 0; i < voters.size(); ++i) votes[i] = vote(shape, voters[i], band);
    return std::accumulate(votes.begin(), votes.end(), 0.0) / voters.size();
  };
  const auto poll = [&](const Shape& shape) {
    double sum = 0;
    for (std::size_t k = 0; k < kPolled; ++k)
      sum += vote(shape, voters[k * voters.size() / kPolled], band);
    return sum / kPolled;
  };
  std::optional<Shape> best;
  double best_share = -1;
  // Stops when a clean sample of a better shape would have been drawn about 12 times.
  for (int trial = 0; trial < kMostTrials && best_share < 0.9 &&
                      trial * std::pow(std::max(best_share, least_share), Shape::size) < 12;
       ++trial) {
    stop_if_interrupted();
    auto shape = Shape::through(trial ? draw_sample(voters, Shape::size, random) : points);
    if (!shape || (voters.size() > kPolled && poll(*shape) < 0.5 * best_share)) continue;
    double share = support(*shape);
    if (share < 0.7 * best_share) continue;
    for (double before = -1; share > before + 0.005;) {
      before = share;
      shape = descend(*shape, voters, votes, 2);
      share = support(*shape);
    }
    if (share > best_share) best = shape, best_share = share;
  }
  return best;
}

// Weights for the points at their present distances. `band` holds the points that set the scale;
// it widens to take in a part that is out of true by more than its noise.
template <class Shape>
Weights reweigh(const Shape& shape, const Points& points, double least_band, double& band) {
  std::vector<double> distances, near, stds;
  InterruptPoll poll;
  for (const Point& p : points) {
    poll();
    distances.push_back(std::abs(shape.distance(p)));
    if (distances.back() < band) near.push_back(distances.back()), stds.push_back(p.std);
  }
  // No point counts as surer than the median one, and form error is common to all.
  const double floor = median(stds), scatter = std::max(1.4826 * median(near), floor);
  const double form2 = scatter * scatter - floor * floor;
  band = std::max(least_band, kNoWeight * scatter);
  Weights weights(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double variance = std::pow(std::max(points[i].std, floor), 2) + form2;
    // Being unsure does not excuse a point that lies far off.
    const double sigmas = distances[i] / std::min(std::sqrt(variance), 2 * scatter);
    if (sigmas < kNoWeight)
      weights[i] = std::min(1.0, (kNoWeight - sigmas) / (kNoWeight - kFullWeight)) / variance;
  }
  return weights;
}

// Calls visit(i, j, correlation) for every ordered pair of points whose errors are correlated.
template <class Visit>
void for_correlated_pairs(const Points& points, Visit visit) {
  double side = 1;
  for (const Point& p : points) side = std::max(side, p.reach);
  using Key = std::pair<double, double>;  // a strip of rows, and x
  std::vector<std::pair<Key, std::size_t>> sorted;
  InterruptPoll poll;
  for (std::size_t i = 0; i < points.size(); ++i, poll())
    sorted.push_back({{std::floor(points[i].y / side), points[i].x}, i});
  std::sort(sorted.begin(), sorted.end(), [&](auto& a, auto& b) { return poll(), a < b; });
  for (const auto& [key, i] : sorted)
    for (const double strip : {key.first - 1, key.first, key.first + 1}) {
      const Point& p = points[i];
      auto other = std::lower_bound(sorted.begin(), sorted.end(),
                                    std::pair{Key{strip, p.x - side}, std::size_t{0}});
      for (; other != sorted.end() && other->first <= Key{strip, p.x + side}; ++other, poll()) {
        const Point& q = points[other->second];
        const double gap = std::sqrt((p.x - q.x) * (p.x - q.x) + (p.y - q.y) * (p.y - q.y));
        const double correlation = 1 - 2 * gap / (p.reach + q.reach);
        if (correlation > 0) visit(i, other->second, correlation);
      }
    }
}

// A^-1 B A^-1, where A is the normal matrix and B the covariance of its right side. It is scaled
// up if the points lie further from the shape than their own errors explain.
template <class Shape>
bool estimate_covariance(Fit<Shape>& result, const Points& points, const Weights& weights) {
  constexpr int n = Shape::size;
  NormalEquations<n> equations;
  std::vector<std::array<double, n>> influence(points.size());
  double seen = 0, expected = 0;
  InterruptPoll poll;
  for (std::size_t i = 0; i < points.size(); ++i, poll()) {
    seen += weights[i] * std::pow(result.shape.distance(points[i], influence[i].data()), 2);
    expected += weights[i] * points[i].std * points[i].std;
    equations.add(influence[i], 0, weights[i]);
  }
  std::array<double, n * n> inverse{};
  for (int k = 0; k < n; ++k) {
    inverse[k * n + k] = 1;
    if (!solve(n, equations.matrix.data(), &inverse[k * n])) return false;
  }
  const double excess = std::sqrt(std::max(1.0, seen / expected));
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto gradient = influence[i];
    for (int k = 0; k < n; ++k)
      influence[i][k] = excess * weights[i] * points[i].std *
                        std::inner_product(gradient.begin(), gradient.end(), &inverse[k * n], 0.0);
  }
  for_correlated_pairs(points, [&](std::size_t i, std::size_t j, double correlation) {
    for (int k = 0; k < n; ++k)
      for (int l = 0; l < n; ++l)
        result.covariance[k * n + l] += correlation * influence[i][k] * influence[j][l];
  });
  return true;
}

double rms_radius(const Points& points, const Weights& weights) {
  double count = 0, x = 0, y = 0, squares = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (weights[i] == 0) continue;
    const double u = points[i].x - points[0].x, v = points[i].y - points[0].y;
    count += 1, x += u, y += v, squares += u * u + v * v;
  }
  return std::sqrt((squares - (x * x + y * y) / count) / count);
}

// Reweighted least squares from `shape`. With `widen`, the band follows the scatter; if it then
// swells out of proportion, it is taking in clutter and not form error, and the result is empty.
template <class Shape>
std::optional<std::pair<Shape, Weights>> refine(Shape shape, const Points& points,
                                                double least_band, bool widen) {
  Weights weights;
  double band = least_band;
  for (int round = 0; round < 50; ++round) {
    if (!widen) band = least_band;
    weights = reweigh(shape, points, least_band, band);
    if (widen && band > 2 * least_band && band > kWidestBand * rms_radius(points, weights))
      return {};
    const Shape before = std::exchange(shape, descend(shape, points, weights, 8));
    InterruptPoll poll;
    const auto settled = [&](const Point& p) {
      poll();
      return std::abs(shape.distance(p) - before.distance(p)) < 1e-4;
    };
    if (round > 0 && std::all_of(points.begin(), points.end(), settled)) break;
  }
  return std::pair{shape, weights};
}

template <class Shape>
Weights votes_for(const Shape& shape, const Points& points, double band) {
  Weights votes;
  InterruptPoll poll;
  for (const Point& p : points) poll(), votes.push_back(vote(shape, p, band) > 0);
  return votes;
}

double count_of(const Weights& weights) {
  return std::count_if(weights.begin(), weights.end(), [](double weight) { return weight > 0; });
}

Line centred(Line line, const Points& points, const Weights& weights) {
  double sum = 0;
  for (std::size_t i = 0; i < points.size(); ++i) sum += weights[i] * line.along(points[i]);
  const double shift = sum / std::accumulate(weights.begin(), weights.end(), 0.0);
  return {line.x + shift * line.dx, line.y + shift * line.dy, line.dx, line.dy};
}

template <class Shape>
std::optional<Fit<Shape>> summarise(const Shape& shape, const Points& points,
                                    const Weights& weights) {
  Fit<Shape> result{shape, {}};
  Points kept;
  Weights kept_weights;
  double lowest = INFINITY, highest = -INFINITY;
  InterruptPoll poll;
  for (std::size_t i = 0; i < points.size(); ++i, poll()) {
    result.inliers.push_back(weights[i] > 0);
    if (weights[i] == 0) continue;
    kept.push_back(points[i]), kept_weights.push_back(weights[i]);
    const double distance = shape.distance(points[i]);
    lowest = std::min(lowest, distance), highest = std::max(highest, distance);
    result.rms += distance * distance;
  }
  if (kept.size() < Shape::size) return {};
  result.rms = std::sqrt(result.rms / kept.size());
  result.form = highest - lowest;
  if constexpr (std::is_same_v<Shape, Line>) result.shape = centred(shape, kept, kept_weights);
  if (!estimate_covariance(result, kept, kept_weights)) return {};
  return result;
}

}  // namespace

double median(std::vector<double> values) {
  if (values.empty()) return 0;
  InterruptPoll poll;
  const auto middle = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), middle, values.end(),
                   [&](double a, double b) { return poll(), a < b; });
  return *middle;
}

double median_std(const Points& points) {
  std::vector<double> stds;
  InterruptPoll poll;
  for (const Point& p : points) poll(), stds.push_back(p.std);
  return median(stds);
}

template <class Shape>
std::optional<Fit<Shape>> fit(const Points& points, double least_share) {
  if (points.size() < Shape::size) return {};
  const double least_band = std::max(kLeastBand, 3 * median_std(points));
  const auto found = consensus<Shape>(points, least_band, least_share);
  if (!found) return {};
  auto refined = refine(*found, points, least_band, true);
  if (!refined) refined = refine(*found, points, least_band, false);

  // On a part that is out of true, the consensus can hug one side and disown the rest. So start
  // again from all that is near. Two close outlines have nothing between them, and stay apart.
  const double first_count = count_of(refined->second);
  const Weights near = votes_for(refined->first, points, 6 * least_band);
  if (count_of(near) > 1.2 * first_count) {
    const auto whole = refine(descend(refined->first, points, near, 8), points, least_band, true);
    if (whole && count_of(whole->second) > 1.2 * first_count &&
        count_of(votes_for(whole->first, points, least_band)) > 0.5 * first_count) {
      refined = whole;
    }
  }
  return summarise(refined->first, points, refined->second);
}

template std::optional<Fit<Line>> fit(const Points&, double);
template std::optional<Fit<Circle>> fit(const Points&, double);
template std::optional<Fit<Ellipse>> fit(const Points&, double);

}  // namespace edgefold::measure
