// The two rival accounts of a patch, each with its derivatives: a junction and a smooth arc.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>

namespace edgefold::corners {

constexpr double kPi = 3.14159265358979323846;
constexpr double kLeastBlur = 0.29;  // the pixel's own aperture

// A step from -1 to 1 blurred by a unit Gaussian, and its slope, interpolated from a table.
struct Step {
  explicit Step(double u) {
    constexpr int kPerUnit = 64, kLast = 6 * kPerUnit;
    static const auto table = [] {
      std::array<std::array<double, 2>, kLast + 2> rows;
      for (int i = 0; i < kLast + 2; ++i) {
        const double t = i / (kPerUnit * std::sqrt(2.0));
        rows[i] = {std::erf(t), std::sqrt(2 / kPi) * std::exp(-t * t)};
      }
      return rows;
    }();
    const double place = std::min<double>(kLast, std::abs(u) * kPerUnit);  // kLast for NaN
    const int i = static_cast<int>(place);
    value = std::copysign(table[i][0] + (place - i) * (table[i + 1][0] - table[i][0]), u);
    slope = table[i][1] + (place - i) * (table[i + 1][1] - table[i][1]);
  }
  double value, slope;
};

// Two straight lines through (x, y), with a level of its own in each of the four sectors, under a
// Gaussian blur. That covers L, T and X junctions at any angle.
class Junction {
 public:
  enum { kX, kY, kNormalU, kNormalV, kBlur, kBase, kStepU, kStepV, kCross, kCount };
  static constexpr int kLevels = 4;  // the last parameters, in which the model is linear
  using Vector = Eigen::Matrix<double, kCount, 1>;

  explicit Junction(const Vector& parameters)
      : p_(parameters),
        cos_u_(std::cos(p_[kNormalU]) / p_[kBlur]),
        sin_u_(std::sin(p_[kNormalU]) / p_[kBlur]),
        cos_v_(std::cos(p_[kNormalV]) / p_[kBlur]),
        sin_v_(std::sin(p_[kNormalV]) / p_[kBlur]),
        rho_(std::cos(p_[kNormalU] - p_[kNormalV])),
        sine_(std::sin(p_[kNormalU] - p_[kNormalV])),
        secant_(1 / std::max(std::abs(sine_), 0.01)) {
    const double span = std::asin(rho_), side = std::sqrt(0.15);
    const std::array<double, 3> places{0.5 - side, 0.5, 0.5 + side}, weights{5, 8, 5};
    for (int i = 0; i < 3; ++i) {
      nodes_[i] = {std::sin(span * places[i]), 1 / std::cos(span * places[i]),
                   span * weights[i] / 18};
    }
  }

  double operator()(double x, double y, Vector& slopes) const {
    x -= p_[kX], y -= p_[kY];
    const double u = x * cos_u_ + y * sin_u_, v = x * cos_v_ + y * sin_v_;
    const Step step_u(u), step_v(v), v_on_u((v - rho_ * u) * secant_),
        u_on_v((u - rho_ * v) * secant_);
    // The blurred product of the two steps is a bivariate normal probability. Its derivative in
    // the correlation rho is the density, which Gauss-Legendre integrates from the right angle.
    double cross = step_u.value * step_v.value;
    for (const Node& node : nodes_) {
      cross += node.weight * step_u.slope * Step((v - node.rho * u) * node.secant).slope;
    }
    const double by_u = step_u.slope * (p_[kStepU] + p_[kCross] * v_on_u.value);
    const double by_v = step_v.slope * (p_[kStepV] + p_[kCross] * u_on_v.value);
    const double by_opening = p_[kCross] * step_u.slope * v_on_u.slope * secant_ * sine_;
    slopes << -by_u * cos_u_ - by_v * cos_v_, -by_u * sin_u_ - by_v * sin_v_,
        by_u * (y * cos_u_ - x * sin_u_) - by_opening,
        by_v * (y * cos_v_ - x * sin_v_) + by_opening, -(by_u * u + by_v * v) / p_[kBlur], 1,
        step_u.value, step_v.value, cross;
    return slopes.tail<kLevels>().dot(p_.tail<kLevels>());
  }

 private:
  struct Node {
    double rho, secant, weight;
  };
  Vector p_;
  double cos_u_, sin_u_, cos_v_, sin_v_, rho_, sine_, secant_;
  std::array<Node, 3> nodes_;
};

// One blurred step along a circle or a line.
class Arc {
 public:
  enum { kOffset, kNormal, kCurvature, kBlur, kBase, kStep, kCount };
  static constexpr int kLevels = 2;
  using Vector = Eigen::Matrix<double, kCount, 1>;

  explicit Arc(const Vector& parameters)
      : p_(parameters), cos_(std::cos(p_[kNormal])), sin_(std::sin(p_[kNormal])) {}

  double operator()(double x, double y, Vector& slopes) const {
    const double bend = (x * x + y * y) / 2;
    const double u = (p_[kOffset] + x * cos_ + y * sin_ + p_[kCurvature] * bend) / p_[kBlur];
    const Step step(u);
    const double by_distance = p_[kStep] * step.slope / p_[kBlur];
    slopes << by_distance, by_distance * (y * cos_ - x * sin_), by_distance * bend,
        -by_distance * u, 1, step.value;
    return p_[kBase] + p_[kStep] * step.value;
  }

 private:
  Vector p_;
  double cos_, sin_;
};

}  // namespace edgefold::corners
