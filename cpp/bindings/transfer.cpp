#include "image/transfer.hpp"

#include "bindings/bindings.hpp"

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
}

}  // namespace edgefold::bindings
