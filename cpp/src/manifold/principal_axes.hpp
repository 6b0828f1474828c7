// The first few principal components of a cell, without forming its covariance matrix.
#pragma once

#include "manifold/matrix.hpp"

namespace edgefold {

// `count` orthonormal rows, by falling variance, for samples whose mean is zero. Axes along which
// the samples vary by no more than rounding are zero.
Rows<float> principal_axes(const Rows<float>& samples, Eigen::Index count);

}  // namespace edgefold
