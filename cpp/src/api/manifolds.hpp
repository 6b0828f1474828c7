// The shipped manifold of edges, made from the embedded arrays on first use.
#pragma once

#include "edges/fit/edge_manifold.hpp"

namespace edgefold::api {

const EdgeManifold& edge_manifold();

}  // namespace edgefold::api
