// The errors of a fitted shape's parameters.
#pragma once

#include "measure/profile.hpp"

namespace edgefold::measure {

// None if the points do not determine the shape. `for_extremes` adds the error of a fit that rests
// on its few furthest points.
template <class Shape>
std::optional<Matrix<Shape::size>> covariance_of(const Points& points, const Feet& feet,
                                                 const Weights& weights, const Profile& profile,
                                                 bool for_extremes);

}  // namespace edgefold::measure
