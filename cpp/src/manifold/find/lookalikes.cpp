#include "manifold/find/lookalikes.hpp"

#include "manifold/manifold.hpp"

namespace edgefold {

Lookalikes::Lookalikes(const Rows<bool>& window) : tilts_(2, window.count()) {
  Rows<int> number(window.rows(), window.cols());
  for (int y = 0, pixel = 0; y < window.rows(); ++y) {
    for (int x = 0; x < window.cols(); ++x) {
      if (!window(y, x)) continue;
      tilts_.col(number(y, x) = pixel++) << static_cast<float>(x), static_cast<float>(y);
      if (y > 0 && x > 0 && window.block(y - 1, x - 1, 2, 2).all())
        squares_.push_back(
            {number(y - 1, x - 1), number(y - 1, x), number(y, x - 1), number(y, x)});
    }
  }
  normalize_patches(tilts_);
  tilts_.row(1) -= tilts_.row(1).dot(tilts_.row(0)) * tilts_.row(0);
  const float rest = tilts_.row(1).norm();
  tilts_.row(1) *= rest > 1e-3f ? 1 / rest : 0;
}

bool Lookalikes::is_shading(const Patch& patch, double explained) const {
  const auto along = [&](int k) -> double {
    return (tilts_.row(k).array() * (patch.array() - patch[0])).sum();
  };
  const double first = along(0), second = along(1);
  return first * first + second * second > explained;
}

// The products of the gradients of fit and of (patch - fit / 2) must be positive every way. They
// are linear in the patch, so noise adds nothing to them.
bool Lookalikes::is_straighter(const Patch& patch, const Patch& fit) const {
  constexpr double kSlack = 0.02;  // of their sum, for a feature that is straight itself
  double xx = 0, xy = 0, yy = 0;
  for (const auto& [a, b, c, d] : squares_) {
    // Roberts' cross.
    const double fit_x = fit[d] - fit[a], fit_y = fit[c] - fit[b],
                 x = patch[d] - patch[a] - fit_x / 2, y = patch[c] - patch[b] - fit_y / 2;
    xx += x * fit_x, xy += (x * fit_y + y * fit_x) / 2, yy += y * fit_y;
  }
  const double slack = kSlack * (xx + yy);
  return xx + yy < 0 || (xx + slack) * (yy + slack) < xy * xy;
}

}  // namespace edgefold
