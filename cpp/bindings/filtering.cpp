#include <pybind11/eigen.h>

#include "bindings/bindings.hpp"
#include "filtering/denoise.hpp"
#include "manifold/scan.hpp"

namespace edgefold::bindings {

void bind_filtering(py::module_& module) {
  module.def("denoise", [](const Tile& image, const Manifold& manifold, const Rows<bool>& window,
                           std::optional<double> noise, int threads, py::array result) {
    auto* pixels = static_cast<std::byte*>(result.mutable_data());
    return without_gil([&] {
      return denoise(image, manifold.pca, window, manifold.normalize, {noise, threads}, pixels);
    });
  });
  module.def("scan", [](const Tile& image, const Manifold& manifold, const Rows<bool>& window,
                        int threads) {
    const Index height = image.pixels.height, width = image.pixels.width;
    Array<std::int32_t> cell({height, width});
    Array<float> coordinates({height, width, manifold.pca.components()});
    Array<float> distance({height, width});
    Array<float> parameters({manifold.charts.parameters(), height, width});
    const ScanPlanes planes{cell.mutable_data(), coordinates.mutable_data(),
                            distance.mutable_data(), parameters.mutable_data()};
    without_gil([&] { scan(image, manifold, window, threads, planes); });
    return py::make_tuple(cell, coordinates, distance, parameters);
  });
}

}  // namespace edgefold::bindings
