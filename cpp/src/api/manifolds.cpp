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

// With the last axis as the columns.
template <class T>
Rows<T> rows_of(const EmbeddedArray& array) {
  const std::vector<T> values = array.values<T>();
  const Eigen::Index columns = array.shape.back();
  return Eigen::Map<const Rows<T>>(values.data(), values.size() / columns, columns);
}

Manifold make_bar_manifold() {
  const auto array = [](const char* name) { return embedded_array("ridge_manifold", name); };
  return {{rows_of<float>(array("centres")), rows_of<float>(array("axes"))},
          true,
          Lookup::nearest_centre,
          {rows_of<double>(array("scales")), rows_of<double>(array("charts")),
           rows_of<double>(array("periods")).row(0), rows_of<double>(array("starts")).row(0)}};
}

}  // namespace

const Manifold& bar_manifold() {
  static const Manifold manifold = make_bar_manifold();
  return manifold;
}

const EdgeManifold& edge_manifold() {
  static const EdgeManifold manifold = make_edge_manifold();
  return manifold;
}

}  // namespace edgefold::api
