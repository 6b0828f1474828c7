#include "api/manifolds.hpp"

#include "api/embedded.hpp"

namespace edgefold::api {
namespace {

EdgeManifold make_edge_manifold() {
  return EdgeManifold([](const std::string& name) {
    const EmbeddedArray& array = embedded_array("edge_manifold", name);
    EdgeManifold::Array copy{{array.shape.begin(), array.shape.end()}, {}};
    array.dtype == "u1" ? copy.values.assign(array.data, array.data + array.bytes)
                        : void(copy.values = array.values<float>());
    return copy;
  });
}

}  // namespace

const EdgeManifold& edge_manifold() {
  static const EdgeManifold manifold = make_edge_manifold();
  return manifold;
}

}  // namespace edgefold::api
