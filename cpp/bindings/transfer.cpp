#include "image/transfer.hpp"

#include "bindings/bindings.hpp"
#include "edges/which_curve.hpp"

namespace edgefold::bindings {

void bind_transfer(py::module_& module) {
  py::class_<Transfer>(module, "Transfer")
      .def(py::init())
      .def_static("srgb", &Transfer::srgb)
      .def_static("power", &Transfer::power)
      .def_static("bt709", &Transfer::bt709)
      .def_static("pq", &Transfer::pq)
      .def_static("hlg", &Transfer::hlg)
      .def_static("sampled", &Transfer::sampled)
      .def("to_light", py::vectorize(&Transfer::to_light))
      .def("to_stored", py::vectorize(&Transfer::to_stored));

  module.def("which_curve", [](const Tile& image, double white, const Array<double>& x,
                               const Array<double>& y, const Array<float>& direction,
                               const Array<float>& blur, const Array<float>& curvature) {
    for (const auto size : {y.size(), direction.size(), blur.size(), curvature.size()})
      if (size != x.size()) throw py::value_error("the columns differ in length");
    const EdgeSites sites{x.data(),    y.data(),         direction.data(),
                          blur.data(), curvature.data(), x.size()};
    const CurveVerdict verdict = without_gil([&] { return which_curve(image, white, sites); });
    return verdict == CurveVerdict::linear ? "linear" : verdict == CurveVerdict::srgb ? "srgb" : "";
  });
}

}  // namespace edgefold::bindings
