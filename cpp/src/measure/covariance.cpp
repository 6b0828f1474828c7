// The sandwich A^-1 B A^-1, where A is the normal matrix and B the covariance of its right side.
// B sums over stretches of the outline, within which errors go together: short ones for noise, and
// long ones for the part's form.
#include "measure/covariance.hpp"

namespace edgefold::measure {
namespace {

constexpr double kFormStretches = 16, kLeastStretch = 4;  // and the points in each

template <int N>
Matrix<N> product(const Matrix<N>& a, const Matrix<N>& b) {
  Matrix<N> result{};
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < N; ++k) result[i * N + j] += a[i * N + k] * b[k * N + j];
  return result;
}

template <int N>
double trace(const Matrix<N>& a) {
  double sum = 0;
  for (int k = 0; k < N; ++k) sum += a[k * N + k];
  return sum;
}

// B, if station k has the error `error_of(k)`, and shares it with the others of `stretch_of(k)`.
template <class Shape, class Error, class Stretch>
Matrix<Shape::size> shared_errors(const Feet& feet, const Profile& profile, Error error_of,
                                  Stretch stretch_of) {
  constexpr int n = Shape::size;
  Matrix<n> result{};
  const std::size_t count = profile.stations.size();
  InterruptPoll poll;
  for (std::size_t k = 0; k < count;) {
    std::array<double, n> sum{};
    const auto stretch = stretch_of(k);
    do {
      poll();
      const auto gradient = Shape::gradient(feet[profile.stations[k].index]);
      const double error = error_of(profile.stations[k].index);
      for (int i = 0; i < n; ++i) sum[i] += error * gradient[i];
    } while (++k < count && stretch_of(k) == stretch);
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j) result[i * n + j] += sum[i] * sum[j];
  }
  return result;
}

}  // namespace

template <class Shape>
std::optional<Matrix<Shape::size>> covariance_of(const Points& points, const Feet& feet,
                                                 const Weights& weights, const Profile& profile,
                                                 bool for_extremes) {
  constexpr int n = Shape::size;
  const auto& stations = profile.stations;
  const double count = stations.size();
  NormalEquations<n> equations;
  double seen = 0, expected = 0, total = 0;
  InterruptPoll poll;
  for (const Station& s : stations) {
    const double weight = weights[s.index], std = points[s.index].std;
    poll(), equations.add(Shape::gradient(feet[s.index]), 0, weight);
    seen += weight * s.distance * s.distance, expected += weight * std * std, total += weight;
  }
  Matrix<n> inverse{};
  for (int k = 0; k < n; ++k) {
    inverse[k * n + k] = 1;
    if (!solve<n>(equations.matrix, &inverse[k * n])) return {};
  }

  // Noise, scaled up if the points lie further from the shape than it explains. The stretches are
  // cut in two ways, half a reach apart, which is close to a correlation of 1 - distance / reach.
  const double reach = typical(points, &Point::reach);
  const double variance = count > n ? seen / (count - n) * count : reach > 0 ? 0 : NAN;
  const double excess = variance < expected ? 1 : variance / expected;
  Matrix<n> errors{};
  for (const double shift : {0.25, 0.75}) {
    const auto part = shared_errors<Shape>(
        feet, profile, [&](std::size_t i) { return weights[i] * points[i].std; },
        [&](std::size_t k) {
          return reach > 0 ? std::floor(stations[k].along / reach + shift) : k;
        });
    for (int k = 0; k < n * n; ++k) errors[k] += excess * part[k] / 2;
  }

  // Form, as far as whole stretches lie off the shape by more than that.
  const double stretches =
      std::floor(std::min(kFormStretches, count / std::max(kLeastStretch, reach)));
  if (stretches >= 2 * n) {
    const auto form = shared_errors<Shape>(
        feet, profile, [&](std::size_t i) { return weights[i] * feet[i].distance; },
        [&, per_station = stretches / count](std::size_t k) {
          return static_cast<int>(k * per_station);
        });
    const double share = stretches / (stretches - n) - trace<n>(product<n>(inverse, errors)) /
                                                           trace<n>(product<n>(inverse, form));
    for (int k = 0; k < n * n && share > 0; ++k) errors[k] += share * form[k];
  }

  Matrix<n> covariance = product<n>(product<n>(inverse, errors), inverse);
  if (for_extremes) {  // as if n + 1 points, spread like the others, were all
    double steps = 0;
    for (std::size_t k = 1; k < stations.size(); ++k)
      steps += std::pow(stations[k].distance - stations[k - 1].distance, 2);
    const double noise2 = std::max(expected / total, steps / (2 * count));
    for (int k = 0; k < n * n; ++k) covariance[k] += noise2 * total / (n + 1) * inverse[k];
  }
  return covariance;
}

#define EDGEFOLD_FOR(Shape)                                         \
  template std::optional<Matrix<Shape::size>> covariance_of<Shape>( \
      const Points&, const Feet&, const Weights&, const Profile&, bool)
EDGEFOLD_FOR(Line);
EDGEFOLD_FOR(Circle);
EDGEFOLD_FOR(Ellipse);

}  // namespace edgefold::measure
