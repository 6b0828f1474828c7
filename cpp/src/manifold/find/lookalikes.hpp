// Shading correlates well with a wide feature, and a straight edge with a corner. Images are full
// of both, and at a low contrast their misfit hides in the noise.
#pragma once

#include <array>
#include <vector>

#include "manifold/matrix.hpp"

namespace edgefold {

class Lookalikes {
 public:
  using Patch = Eigen::Ref<const Eigen::RowVectorXf>;

  explicit Lookalikes(const Rows<bool>& window);

  // Whether a sloping plane explains more of the patch's energy than `explained`.
  bool is_shading(const Patch& patch, double explained) const;

  // Whether the patch lacks half of the fit's variation along some direction.
  bool is_straighter(const Patch& patch, const Patch& fit) const;

 private:
  Rows<float> tilts_;  // 2 x pixels: orthonormal, or zero where the window is a line
  std::vector<std::array<int, 4>> squares_;  // each 2 x 2 of the window's pixels, row by row
};

}  // namespace edgefold
