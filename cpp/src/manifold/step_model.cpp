#include "manifold/step_model.hpp"

#include <algorithm>
#include <cmath>

#include "base/compiler.hpp"
#include "base/threads.hpp"

namespace edgefold {
namespace {

constexpr double kPixelVariance = 1.0 / 12;

// The second antiderivative of a unit step blurred by `sigma`.
double twice_integrated_step(double d, double sigma) {
  const double z = d / std::max(sigma, 1e-12);
  const double step = normal_cdf(z);
  const double slope = std::exp(-0.5 * z * z) / std::sqrt(2 * kHalfTurn);
  return 0.5 * ((d * d + sigma * sigma) * step + d * sigma * slope);
}

// A straight step `d` px away, averaged over a pixel whose sides project on the normal as a and b.
double average_over_pixel(double d, double sigma, double a, double b) {
  a = std::max(a, 1e-4);  // the differences below divide by both
  b = std::max(b, 1e-4);
  const auto at = [&](double shift) { return twice_integrated_step(d + shift / 2, sigma); };
  return (at(a + b) - at(a - b) - at(b - a) + at(-a - b)) / (a * b);
}

// The step's mean over the unit pixel centred at (x, y). Exact for a straight step; for a curved
// one, good to 0.002 while the radius exceeds 3 px and three times the blur.
double expose(const Step& step, double x, double y) {
  const double nx = std::cos(step.direction), ny = -std::sin(step.direction), k = step.curvature;
  const double across = x * nx + y * ny - step.position, along = y * nx - x * ny;

  // Signed distance to the circle, in a form that holds as k goes to 0.
  const double u = 1 - k * across, v = -k * along, r = std::max(std::hypot(u, v), 1e-9);
  const double d = (2 * across - k * (across * across + along * along)) / (1 + r);

  // Blur moves a curved edge's level lines toward its centre. This is the saddlepoint
  // approximation of the Rice distribution, which is the exact profile of a blurred disc.
  const double depth = std::min(k * d, 0.9);
  const double stretch = std::abs(depth) < 1e-8 ? 1 : -std::log1p(-depth) / depth;
  const double shift = 0.5 * k * stretch * (step.blur * step.blur + kPixelVariance);

  return average_over_pixel(d - shift, step.blur, std::abs(u * nx - v * ny) / r,
                            std::abs(u * ny + v * nx) / r);
}

}  // namespace

double normal_cdf(double z) { return 0.5 * std::erfc(-z / std::sqrt(2.0)); }

Rows<double> render_steps(const RowsView<double>& steps, const RowsView<double>& pixels,
                          int threads) {
  Rows<double> patches(steps.rows(), pixels.rows());
  parallel_for(steps.rows(), thread_count(threads), [&](Eigen::Index i, int) {
    const Step step{steps(i, 0), steps(i, 1), steps(i, 2), steps(i, 3)};
    for (Eigen::Index j = 0; j < pixels.rows(); ++j) {
      patches(i, j) = expose(step, pixels(j, 0), pixels(j, 1));
    }
  });
  return patches;
}

}  // namespace edgefold
