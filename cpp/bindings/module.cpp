#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module, pybind11::mod_gil_not_used()) {
  using namespace edgefold::bindings;
  module.doc() = "The compiled core of edgefold. Private.";
  module.attr("version") = EDGEFOLD_VERSION;
  bind_threads(module);
  bind_image(module);
  bind_transfer(module);
  bind_manifold(module);
  bind_find(module);
  bind_edges(module);
  bind_ridges(module);
  bind_training(module);
  bind_orientation(module);
  bind_volume(module);
  bind_output(module);
  bind_corners(module);
  bind_segments(module);
  bind_measure(module);
  bind_filtering(module);
  bind_field_summary(module);
}
