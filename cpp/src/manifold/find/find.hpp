// Every occurrence of a manifold's feature in an image, once.
#pragma once

#include "edgefold/manifold.hpp"
#include "image/tile.hpp"
#include "manifold/find/feature.hpp"
#include "manifold/find/lookalikes.hpp"
#include "manifold/find/sieve.hpp"

namespace edgefold {

// Threads may share one.
class Finder {
 public:
  // See Feature.
  Finder(const Manifold& trained, Rows<bool> window, const Rows<double>& norms, Rows<double> bounds)
      : feature_(trained, std::move(window), norms, std::move(bounds)),
        sieve_(trained),
        lookalikes_(feature_.window()) {}

  std::vector<ef::Match> find(const Tile& image, double min_score, std::optional<double> noise,
                              int threads) const;

  Index labels() const { return feature_.labels(); }

 private:
  Feature feature_;
  Sieve sieve_;
  Lookalikes lookalikes_;
};

}  // namespace edgefold
