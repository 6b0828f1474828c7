// The SVD as the paper states it, by Eigen: the reference for the kernels' closed form.
#pragma once

#include <array>
#include <cstddef>

namespace edgefold::orientation {

// For `count` >= 2 rows of (gx, gy): s1, s2, and the x and y of the first right singular vector.
std::array<double, 4> block_svd(const double* gradients, std::ptrdiff_t count);

}  // namespace edgefold::orientation
