// Quantiles of weighted values.
#pragma once

#include <Eigen/Core>

namespace edgefold {

// The least value that has `share` of the weight at or below it; 0 if there is no weight.
double quantile(const Eigen::ArrayXd& values, const Eigen::ArrayXd& weights, double share);

}  // namespace edgefold
