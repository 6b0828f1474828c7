#include "corners/junction_fit.hpp"

#include <Eigen/Cholesky>
#include <complex>
#include <vector>

#include "corners/models.hpp"

namespace edgefold::corners {
namespace {

constexpr double kFirstRadius = 4.5;  // fits inside a chessboard's squares of 6 px
constexpr double kWiderRadii[] = {7.5, 12};
constexpr double kLeastPresent = 0.7;   // share of a disc's pixels
constexpr double kFarthestMove = 4;     // px; s2 peaks up to 3 px inside a blurred L
constexpr double kMostBlur = 0.35;      // of the radius; a coarser octave takes the rest
constexpr double kLeastSine = 0.4;      // the edges cross at 24 degrees or more
constexpr double kMostMisfit = 0.12;    // share of the patch's variance, beyond noise
constexpr double kNegligible = 0.0005;  // share of the patch's variance that a wider disc may miss

// What a junction must gain over an arc, in squared error.
constexpr double kOverMisfit = 0.7;   // of what it leaves unexplained beyond noise
constexpr double kOverResidual = 20;  // its own residual variances
constexpr double kOverClutter = 100;  // the image's noise variances, unless it gains
constexpr double kBeyondDoubt = 300;  // this many residual variances

using Complex = std::complex<double>;

struct Sample {
  double x, y, value;  // from the candidate
  double weight;
};

// The pixels of a disc. Its rim is soft, so that it is symmetric about any `centre`, and what the
// model leaves out of a chessboard pulls equally both ways.
struct Patch {
  Patch(const Plane& plane, Index x0, Index y0, Complex centre, double disc_radius)
      : radius(disc_radius) {
    const Index reach = static_cast<Index>(radius + 1.5);
    const Index cx = std::lround(centre.real()), cy = std::lround(centre.imag());
    double area = 0, sum = 0, squares = 0;
    samples.reserve(4 * (reach + 1) * (reach + 1));
    for (Index y = cy - reach; y <= cy + reach; ++y) {
      for (Index x = cx - reach; x <= cx + reach; ++x) {
        const double depth = radius + 1 - std::sqrt(std::norm(Complex(x, y) - centre));
        if (depth <= 0) continue;
        const double t = std::min(depth / 2.5, 1.0), weight = t * t * (3 - 2 * t);
        area += weight;
        const double value = plane.at(y0 + y, x0 + x);
        if (std::isnan(value)) continue;
        samples.push_back({static_cast<double>(x), static_cast<double>(y), value, weight});
        count += weight, sum += weight * value, squares += weight * value * value;
      }
    }
    usable = count >= kLeastPresent * area;
    variance = (squares - sum * sum / count) / count;
  }

  std::vector<Sample> samples;
  double radius, count = 0, variance;
  bool usable;
};

// A model's least-squares problem, linearised at `p`.
template <class Model>
struct Fit {
  using Vector = typename Model::Vector;
  using Matrix = Eigen::Matrix<double, Model::kCount, Model::kCount>;

  Fit(const Vector& parameters, const Patch& patch) : p(parameters) {
    const Model model(p);
    Vector slopes;
    for (const Sample& sample : patch.samples) {
      const double error = sample.value - model(sample.x, sample.y, slopes);
      normal.noalias() += (sample.weight * slopes) * slopes.transpose();
      descent += sample.weight * error * slopes;
      squares += sample.weight * error * error;
    }
    variance = squares / (patch.count - static_cast<int>(Model::kCount));
  }

  Vector p, descent = Vector::Zero();
  Matrix normal = Matrix::Zero();
  double squares = 0, variance;
};

// One dynamic-size solver for every model keeps the build quick.
Eigen::VectorXd solve(const Eigen::MatrixXd& normal, const Eigen::VectorXd& descent) {
  return normal.ldlt().solve(descent);
}

// `p`, whose levels are 0, with the best levels for its geometry.
template <class Model>
typename Model::Vector with_levels(typename Model::Vector p, const Patch& patch) {
  constexpr int n = Model::kLevels;
  const Fit<Model> fit(p, patch);
  p.tail(n) = solve(fit.normal.bottomRightCorner(n, n), fit.descent.tail(n));
  return p;
}

// Levenberg-Marquardt, until a step would gain little beside the residual variance.
template <class Model>
Fit<Model> minimise(const typename Model::Vector& start, const Patch& patch) {
  Fit<Model> best(start, patch);
  double damping = 1e-3;
  for (int round = 0; round < 12; ++round) {
    auto normal = best.normal;
    normal.diagonal() *= 1 + damping;
    const typename Model::Vector step = solve(normal, best.descent);
    if (!(step.dot(best.descent) > 0.1 * best.variance)) break;
    typename Model::Vector p = best.p + step;
    p[Model::kBlur] = std::max({p[Model::kBlur], best.p[Model::kBlur] / 2, kLeastBlur});
    const Fit<Model> trial(p, patch);
    const bool better = trial.squares < best.squares;
    if (better) best = trial;
    damping *= better ? 0.3 : 20;
  }
  return best;
}

struct FirstGuess {
  Complex centre, mean_gradient;
  double normal_u, normal_v;
};

// The point nearest all the tangents (Foerstner), and two normals from the first two moments of
// the gradients' doubled angle, which are exact for two equal edges.
FirstGuess guess(const Plane& plane, Index x0, Index y0) {
  constexpr Index kReach = 5;
  double energy = 0;
  Complex first, second, pull, mean;
  for (Index y = -kReach; y <= kReach; ++y) {
    for (Index x = -kReach; x <= kReach; ++x) {
      if (x * x + y * y > kReach * kReach + 1) continue;
      const auto at = [&](Index down, Index right) -> double {
        return plane.at(y0 + y + down, x0 + x + right);
      };
      const double falling = at(1, 1) - at(-1, -1), rising = at(-1, 1) - at(1, -1);
      const Complex g(2 * (at(0, 1) - at(0, -1)) + falling + rising,
                      2 * (at(1, 0) - at(-1, 0)) + falling - rising);
      const double weight = std::norm(g);
      if (!(weight > 0)) continue;
      energy += weight, first += g * g, second += g * g * g * g / weight, mean += g;
      pull += g * (g.real() * x + g.imag() * y);
    }
  }
  first /= energy, second /= energy, pull /= energy;
  const Complex spread = std::sqrt(second - first * first);
  return {2.0 * (pull - first * std::conj(pull)) / (1 - std::norm(first)), mean,
          std::arg(first + spread) / 2, std::arg(first - spread) / 2};
}

Complex centre_of(const Fit<Junction>& fit) { return {fit.p[Junction::kX], fit.p[Junction::kY]}; }

bool is_plausible(const Fit<Junction>& fit, const Patch& patch, double noise) {
  const double misfit = fit.variance - 1.5 * noise * noise;
  return std::abs(centre_of(fit)) < kFarthestMove && misfit < kMostMisfit * patch.variance;
}

bool beats_an_arc(const Fit<Junction>& fit, const Patch& patch, double normal, double noise) {
  const Complex centre = centre_of(fit);
  Arc::Vector start;
  start << -centre.real() * std::cos(normal) - centre.imag() * std::sin(normal), normal, 0,
      std::max(fit.p[Junction::kBlur], 1.0), 0, 0;
  const Fit<Arc> arc = minimise<Arc>(with_levels<Arc>(start, patch), patch);
  const double gain = arc.squares - fit.squares;
  const double misfit = fit.squares - patch.count * noise * noise;
  return gain > kOverMisfit * misfit && gain > kOverResidual * fit.variance &&
         gain > std::min(kOverClutter * noise * noise, kBeyondDoubt * fit.variance);
}

}  // namespace

std::optional<JunctionFit> fit_junction(const Plane& plane, Index x, Index y) {
  const FirstGuess first = guess(plane, x, y);
  if (!(std::abs(first.centre) < kFarthestMove)) return {};
  Patch patch(plane, x, y, first.centre, kFirstRadius);
  if (!patch.usable) return {};
  Junction::Vector start;
  start << first.centre.real(), first.centre.imag(), first.normal_u, first.normal_v, 1, 0, 0, 0, 0;
  start = with_levels<Junction>(start, patch);
  Fit<Junction> fit = minimise<Junction>(start, patch);
  if (!is_plausible(fit, patch, plane.noise)) return {};

  for (const double radius : kWiderRadii) {
    Patch wider(plane, x, y, centre_of(fit), radius);
    if (!wider.usable) break;
    const Fit<Junction> trial = minimise<Junction>(fit.p, wider);
    const double expected = std::max(fit.variance, plane.noise * plane.noise);
    if (!(trial.variance < 1.4 * expected + kNegligible * wider.variance)) break;
    fit = trial, patch = std::move(wider);
    if (!is_plausible(fit, patch, plane.noise)) return {};
  }

  // The last disc was centred on an earlier estimate.
  patch = Patch(plane, x, y, centre_of(fit), patch.radius);
  if (!patch.usable) return {};
  fit = minimise<Junction>(fit.p, patch);
  if (!is_plausible(fit, patch, plane.noise)) return {};

  const double blur = fit.p[Junction::kBlur];
  const double sine = std::sin(fit.p[Junction::kNormalU] - fit.p[Junction::kNormalV]);
  if (blur > kMostBlur * patch.radius || std::abs(sine) < kLeastSine) return {};
  if (!beats_an_arc(fit, patch, std::arg(first.mean_gradient), plane.noise)) return {};
  return JunctionFit{x + fit.p[Junction::kX], y + fit.p[Junction::kY], blur};
}

}  // namespace edgefold::corners
