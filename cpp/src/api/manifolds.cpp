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

DenoiseManifold make_denoise_manifold() {
  const auto array = [](const char* name) { return embedded_array("denoise_manifold", name); };
  const std::vector<char32_t> header = array("header").values<char32_t>();
  const std::u32string_view json(header.data(), header.size());
  return {{rows_of<float>(array("centres")), rows_of<float>(array("axes"))},
          rows_of<std::uint8_t>(array("window")).cast<bool>(),
          json.find(U"\"normalize\": true") != json.npos};
}

}  // namespace

const EdgeManifold& edge_manifold() {
  static const EdgeManifold manifold = make_edge_manifold();
  return manifold;
}

const DenoiseManifold& denoise_manifold() {
  static const DenoiseManifold manifold = make_denoise_manifold();
  return manifold;
}

}  // namespace edgefold::api
