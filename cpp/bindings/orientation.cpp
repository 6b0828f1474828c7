#include "bindings/bindings.hpp"
#include "orientation/field.hpp"
#include "orientation/square_pixels.hpp"

namespace edgefold::bindings {
namespace {

using orientation::Method;
using orientation::Options;

Options make_options(const std::string& method, int window, int levels, int step,
                     std::optional<std::array<double, 2>> spacing) {
  const Method chosen = method == "adaptive" ? Method::adaptive
                        : method == "wilson" ? Method::wilson
                                             : Method::multiscale;
  return {chosen, window, levels, step,
          orientation::reductions_of(spacing.value_or(std::array{1.0, 1.0}))};
}

// The float planes share one allocation, which malloc recycles where it would return three to the
// system and fault their pages in again.
py::tuple measure(const Tile& tile, const Statistics& statistics, const Options& options,
                  int threads) {
  const orientation::Grid grid = image::grid_of(tile).coarser(options.step);
  Array<float> planes({Index{3}, grid.height, grid.width});
  Array<std::uint8_t> support({grid.height, grid.width});
  const orientation::Field field{grid,
                                 {planes.mutable_data(0), planes.mutable_data(1),
                                  planes.mutable_data(2), support.mutable_data()}};
  without_gil([&] { orientation::measure(tile, statistics, options, threads, field); });
  return py::make_tuple(planes, support);
}

Array<float> dominance(const Array<float>& coherence) {
  Array<float> result(coherence.request().shape);
  float* to = result.mutable_data();
  without_gil(
      [&] { kernels<OrientationKernels>().dominance(coherence.data(), coherence.size(), to); });
  return result;
}

Array<float> p_value(const Array<float>& coherence, const Array<std::uint8_t>& support,
                     const Options& options, double independence) {
  if (support.size() != coherence.size()) throw py::value_error("the planes differ in size");
  Array<float> result(coherence.request().shape);
  float* to = result.mutable_data();
  without_gil([&] {
    const auto [samples, power] = orientation::independent_samples(options, independence);
    kernels<OrientationKernels>().p_value(coherence.data(), support.data(), samples, power,
                                          coherence.size(), to);
  });
  return result;
}

}  // namespace

void bind_orientation(py::module_& module) {
  py::class_<Options>(module, "OrientationOptions")
      .def(py::init(&make_options), py::arg("method"), py::arg("window"), py::arg("levels"),
           py::arg("step"), py::arg("spacing") = py::none())
      .def("halo", &orientation::halo);
  module.attr("most_reduction") = orientation::kMostReduction;
  module.def("least_coherence", &orientation::least_coherence);
  module.def("measure_orientation", &measure);
  module.def("dominance", &dominance);
  module.def("p_value", &p_value);
}

}  // namespace edgefold::bindings
