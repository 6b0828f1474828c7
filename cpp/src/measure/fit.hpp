// Geometric fits of a Line, a Circle or an Ellipse to points, in any order.
#pragma once

#include "edgefold/fits.hpp"
#include "measure/covariance.hpp"

namespace edgefold::measure {

template <class Shape>
struct Fit {
  Shape shape;  // a line's (x, y) is the weighted centre of its inliers
  std::vector<bool> inliers;
  double rms = 0, form = 0;  // px: the inliers' RMS distance, and its range from peak to valley
  Matrix<Shape::size> covariance{};  // of the shape's parameters

  // The standard error of a weighted sum of them.
  double std_of(const std::array<double, Shape::size>& weights) const {
    double variance = 0;
    for (int i = 0; i < Shape::size; ++i)
      for (int j = 0; j < Shape::size; ++j)
        variance += weights[i] * covariance[i * Shape::size + j] * weights[j];
    return std::sqrt(std::abs(variance));
  }
};

// None if the points are degenerate. The options' cut-off is in px.
template <class Shape>
std::optional<Fit<Shape>> fit(const Points& points, const ef::FitOptions& options = {});

// The robust fit, without its search: most of the points are known to lie near `start`.
template <class Shape>
std::optional<Fit<Shape>> fit_from(const Shape& start, const Points& points);

}  // namespace edgefold::measure
