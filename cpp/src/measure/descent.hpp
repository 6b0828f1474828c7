// Weighted least squares on geometric distance, by Gauss-Newton with step halving.
#pragma once

#include "base/threads.hpp"
#include "measure/geometry.hpp"
#include "measure/robust.hpp"

namespace edgefold::measure {

using Feet = std::vector<Foot>;

// A shape, and the feet on it of some points, which must outlive this.
template <class Shape>
class Descent {
 public:
  Descent(const Shape& shape, const Points& points) : points_(points) { move_to(shape); }

  const Shape& shape() const { return shape_; }
  const Feet& feet() const { return feet_; }

  void move_to(const Shape& shape) {
    shape_ = shape;
    feet_.resize(points_.size());
    InterruptPoll poll;
    for (std::size_t i = 0; i < points_.size(); ++i, poll()) feet_[i] = shape.foot(points_[i]);
  }

  // Returns how far that moved the shape at the points, as a share of their distance from it.
  double step(const Weights& weights) {
    NormalEquations<Shape::size> equations;
    InterruptPoll poll;
    for (std::size_t i = 0; i < feet_.size(); ++i, poll())
      if (weights[i] > 0) equations.add(Shape::gradient(feet_[i]), -feet_[i].distance, weights[i]);
    auto change = equations.solution();
    if (!change) return 0;
    const Shape start = shape_;
    const double before = cost(weights);
    for (int halvings = 0; halvings < 8; ++halvings) {
      move_to(start.moved(change->data()));
      const double after = cost(weights);
      if (after < before) return std::sqrt(1 - after / before);
      if (after <= before * (1 + 1e-9)) return 0;  // rounding
      for (double& part : *change) part /= 2;
    }
    move_to(start);
    return 0;
  }

  void converge(const Weights& weights) {
    for (int steps = 0; steps < 50 && step(weights) > 1e-3;) ++steps;
  }

 private:
  double cost(const Weights& weights) const {
    double sum = 0;
    for (std::size_t i = 0; i < feet_.size(); ++i)
      if (weights[i] > 0) sum += weights[i] * feet_[i].distance * feet_[i].distance;
    return sum;
  }

  const Points& points_;
  Shape shape_;
  Feet feet_;
};

}  // namespace edgefold::measure
