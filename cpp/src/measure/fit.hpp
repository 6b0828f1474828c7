// Robust geometric fits of a Line, a Circle or an Ellipse to edge points, in any order.
#pragma once

#include <cstdint>

#include "measure/shapes.hpp"

namespace edgefold::measure {

template <class Shape>
struct Fit {
  Shape shape;  // a line's (x, y) is the weighted centre of its inliers
  std::vector<std::uint8_t> inliers;
  double rms = 0, form = 0;  // px: the inliers' RMS distance, and its range from peak to valley
  std::array<double, Shape::size * Shape::size> covariance{};  // of the shape's parameters
};

// The shape that the most points lie on. None if the points do not determine one.
// A caller that has no use for a shape with under `least_share` of the points gets a shorter
// search.
template <class Shape>
std::optional<Fit<Shape>> fit(const Points& points, double least_share = 0);

// The upper median; 0 of no values.
double median(std::vector<double> values);
double median_std(const Points& points);

}  // namespace edgefold::measure
