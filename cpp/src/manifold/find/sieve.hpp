// A few filters that span a whole manifold. They rule out most windows at a small part of the cost
// of a projection.
#pragma once

#include <vector>

#include "manifold/find/sieve_kernels.hpp"
#include "manifold/manifold.hpp"

namespace edgefold {

class Sieve {
 public:
  explicit Sieve(const Manifold& manifold);

  void sum_windows(const float* image, std::ptrdiff_t count, const Footprint& window,
                   WindowSums sums) const;

  // The most energy that the feature can have in a window.
  float most_energy(float seen) const { return seen * margin_; }

 private:
  std::vector<float> filters_;
  int groups_ = 0;
  float margin_;
};

}  // namespace edgefold
