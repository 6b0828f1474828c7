// The shipped manifold of edges, made from the embedded arrays on first use.
#pragma once

#include "edges/fit/edge_manifold.hpp"
#include "manifold/manifold.hpp"

namespace edgefold::api {

const EdgeManifold& edge_manifold();
const Manifold& bar_manifold();

}  // namespace edgefold::api
