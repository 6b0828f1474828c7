// A consensus search finds the shape. Then the points are weighed and the shape refined, in turns.
#include "measure/fit.hpp"

#include <type_traits>

#include "measure/consensus.hpp"
#include "measure/form.hpp"
#include "measure/zone.hpp"

namespace edgefold::measure {
namespace {

constexpr double kLeastBand = 0.7;  // px; under half the gap of the closest edges that resolve
constexpr double kMostForm = 0.04;  // of the outline's length; a circle that is 24% oval has this
constexpr int kMostRounds = 30;

double band_for(const Points& points) {
  return std::max(kLeastBand * std::max(1.0, typical(points, &Point::stair)),
                  3 * typical(points, &Point::std));
}

Weights supporters(const Points& points, const Feet& feet, double band) {
  Weights held(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) held[i] = supports(points[i], feet[i], band);
  return held;
}

// Close to the least absolute distances from a sample of its supporters. Least squares would lean
// toward a low burr, until that passed for form.
template <class Shape>
Shape sided_with_most(const Shape& start, const Points& points, double band) {
  constexpr int kSteps = 5;
  Points sample;
  sample.reserve(points.size() / sampling_step(2 * points.size()) + 1);
  for (std::size_t i = 0; i < points.size(); i += sampling_step(2 * points.size()))
    if (supports(points[i], start.foot(points[i]), band)) sample.push_back(points[i]);
  Descent<Shape> descent(start, sample);
  const double noise = std::max(typical(sample, &Point::std), typical(sample, &Point::stair) / 2);
  Weights weights(sample.size());
  for (int step = 0; step < kSteps; ++step) {
    for (std::size_t i = 0; i < sample.size(); ++i)
      weights[i] = 1 / std::max(std::abs(descent.feet()[i].distance), noise);
    if (descent.step(weights) < 0.05) break;
  }
  return descent.shape();
}

// The result is empty if the form swells past `most_share` of the outline's length.
template <class Shape>
std::optional<Weighing> refine(Descent<Shape>& descent, const Points& points, double band,
                               double most_form, double most_share) {
  Weighing last{supporters(points, descent.feet(), band)};
  const Unrolling unrolling(descent.feet(), last.weights);
  for (int round = 0; round < kMostRounds; ++round) {
    const double perimeter = descent.shape().perimeter();
    Weighing next = weigh({points, descent.feet(), unrolling.places(descent.feet(), perimeter),
                           perimeter, Shape::size},
                          last.weights, most_form);
    if (next.form > std::max(2 * band, most_share * next.span)) return {};
    const bool has_grown = std::abs(1.0 * next.count - last.count) > 0.004 * next.count;
    last = std::move(next);
    if (descent.step(last.weights) < 0.02 && !has_grown) break;
  }
  descent.converge(last.weights);
  return last;
}

// The outline that a gauge judges: the inliers, filtered if there is a cut-off.
Points judged_points(const Points& points, const Feet& feet, const Profile& profile,
                     double cutoff) {
  Points judged;
  judged.reserve(profile.stations.size());
  for (const Station& s : (cutoff > 0 ? filtered(profile, cutoff) : profile).stations) {
    const Foot& f = feet[s.index];
    const double shift = s.distance - f.distance;
    judged.push_back({points[s.index].x + shift * f.nx, points[s.index].y + shift * f.ny});
  }
  return judged;
}

void centre(Descent<Line>& descent, const Weights& weights) {
  double sum = 0, total = 0;
  for (std::size_t i = 0; i < weights.size(); ++i)
    sum += weights[i] * descent.feet()[i].u, total += weights[i];
  const auto [x, y, dx, dy] = descent.shape();
  descent.move_to({x + sum / total * dx, y + sum / total * dy, dx, dy});
}

// From the least-squares shape for these weights.
template <class Shape>
std::optional<Fit<Shape>> finish(Descent<Shape>& descent, const Points& points, Weighing weighing,
                                 const ef::FitOptions& options) {
  Weights& weights = weighing.weights;
  if constexpr (std::is_same_v<Shape, Line>) centre(descent, weights);
  const Feet& feet = descent.feet();
  const double perimeter = descent.shape().perimeter();
  Profile profile = profile_of(points, feet, weights, perimeter);
  if (options.method == ef::FitMethod::robust && perimeter > 0 && points[0].reach > 0) {
    // Detected points are 30% sparser on diagonals, which would pull a lobed part off centre.
    weigh_by_length(profile, weights);
    descent.converge(weights);
    for (Station& s : profile.stations) s.distance = feet[s.index].distance;
  }
  const bool is_zone = options.method == ef::FitMethod::minimum_zone;
  const auto covariance = covariance_of<Shape>(points, feet, weights, profile, is_zone);
  auto& stations = profile.stations;
  const auto is_outlier = [&](const Station& s) { return !weighing.inliers[s.index]; };
  stations.erase(std::remove_if(stations.begin(), stations.end(), is_outlier), stations.end());
  if (!covariance || stations.size() < Shape::size) return {};

  double lowest = HUGE_VAL, highest = -HUGE_VAL, squares = 0;
  const auto reach = [&](double d) {
    lowest = std::min(lowest, d), highest = std::max(highest, d);
  };
  const double cutoff = options.upr ? perimeter / *options.upr : options.cutoff.value_or(0);
  if (is_zone || cutoff > 0) {
    const Points judged = judged_points(points, feet, profile, cutoff);
    if (is_zone) descent.move_to(minimum_zone(descent.shape(), judged));
    for (const Point& p : judged) reach(descent.shape().foot(p).distance);
  } else {
    for (const Station& s : stations) reach(s.distance);
  }
  for (const Station& s : stations) squares += feet[s.index].distance * feet[s.index].distance;
  return Fit<Shape>{descent.shape(), std::move(weighing.inliers),
                    std::sqrt(squares / stations.size()), highest - lowest, *covariance};
}

// Whether points lie three times as densely within the band as beside it.
template <class Shape>
bool stands_out(const Shape& shape, const Points& points, double band) {
  std::size_t within = 0, around = 0;
  InterruptPoll poll;
  for (const Point& p : points) {
    const Foot foot = shape.foot(p);
    poll(), within += supports(p, foot, band), around += supports(p, foot, 3 * band);
  }
  return 2 * within > 3 * (around - within);
}

template <class Shape>
std::optional<Fit<Shape>> robust_fit(const Shape& guess, const Points& points, double band,
                                     const ef::FitOptions& options) {
  const Shape start = sided_with_most(guess, points, band);
  Descent<Shape> descent(start, points);
  auto weighing = refine(descent, points, band, HUGE_VAL, kMostForm);
  if (!weighing) {
    // Either it was taking in clutter, or the points are one wide cloud with nothing finer in it.
    descent.move_to(start);
    const double most_form = stands_out(start, points, band) ? band / 3 : HUGE_VAL;
    weighing = refine(descent, points, band, most_form, HUGE_VAL);
  }
  return weighing ? finish(descent, points, std::move(*weighing), options) : std::nullopt;
}

}  // namespace

template <class Shape>
std::optional<Fit<Shape>> fit(const Points& points, const ef::FitOptions& options) {
  if (points.size() < Shape::size) return {};
  if (options.method != ef::FitMethod::robust) {
    const auto start = Shape::through(points);
    if (!start) return {};
    const Weights equal(points.size(), 1);
    Descent<Shape> descent(*start, points);
    descent.converge(equal);
    return finish(descent, points, {equal, std::vector<bool>(points.size(), true)}, options);
  }
  // Some shape passes close to any few points. So the band widens until more than a few agree.
  const double enough = std::min(0.7 * points.size() + 1, 3.0 * Shape::size);
  double band = band_for(points);
  for (int widenings = 0;; ++widenings, band *= 3) {
    const auto start = consensus<Shape>(points, band);
    if (!start) return {};
    std::size_t count = 0;
    for (std::size_t i = 0; i < points.size() && count < enough; ++i)
      count += supports(points[i], start->foot(points[i]), band);
    if (count >= std::floor(enough) || widenings == 3)
      return robust_fit(*start, points, band, options);
  }
}

template <class Shape>
std::optional<Fit<Shape>> fit_from(const Shape& start, const Points& points) {
  return robust_fit(start, points, band_for(points), {});
}

template std::optional<Fit<Line>> fit(const Points&, const ef::FitOptions&);
template std::optional<Fit<Circle>> fit(const Points&, const ef::FitOptions&);
template std::optional<Fit<Ellipse>> fit(const Points&, const ef::FitOptions&);
template std::optional<Fit<Line>> fit_from(const Line&, const Points&);
template std::optional<Fit<Circle>> fit_from(const Circle&, const Points&);
template std::optional<Fit<Ellipse>> fit_from(const Ellipse&, const Points&);

}  // namespace edgefold::measure
