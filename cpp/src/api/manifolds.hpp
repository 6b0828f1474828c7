// The shipped manifolds, made from the embedded arrays on first use.
#pragma once

#include "edges/fit/edge_manifold.hpp"
#include "manifold/local_pca.hpp"

namespace edgefold::api {

const EdgeManifold& edge_manifold();

struct DenoiseManifold {
  LocalPca pca;
  Rows<bool> window;
  bool normalised;
};
const DenoiseManifold& denoise_manifold();

}  // namespace edgefold::api
