#include "manifold/manifold.hpp"

#include <pybind11/eigen.h>

#include "bindings/bindings.hpp"
#include "manifold/chart.hpp"
#include "manifold/step_model.hpp"

namespace edgefold::bindings {

void bind_manifold(py::module_& module) {
  const py::call_guard<py::gil_scoped_release> released;

  py::class_<LocalPca>(module, "LocalPca")
      .def_readonly("centres", &LocalPca::centres)
      .def_readonly("axes", &LocalPca::axes);
  module.def(
      "fit_local_pca",
      [](const RowsView<float>& patches, int cells, int components, int iterations,
         std::uint64_t seed, int threads) {
        return fit_local_pca(patches, {cells, components, iterations, seed, threads});
      },
      released);
  module.def(
      "partition",
      [](const LocalPca& manifold, const RowsView<float>& patches, int threads) {
        Partition parts = partition(manifold, patches, threads);
        return std::pair(std::move(parts.cell), std::move(parts.error));
      },
      released);

  py::enum_<Lookup>(module, "Lookup")
      .value("nearest_centre", Lookup::nearest_centre)
      .value("least_error", Lookup::least_error);
  module.def("fit_cells", [](const RowsView<float>& patches, int cells, int components,
                             Lookup lookup, const Eigen::VectorXi& first_cells, std::uint64_t seed,
                             int threads, const py::function& on_round) {
    LocalPcaOptions options{cells, components, 30, seed, threads, lookup, first_cells};
    options.on_round = [&] {
      const py::gil_scoped_acquire held;
      on_round();
    };
    return without_gil([&] { return fit_local_pca(patches, options); });
  });
  py::class_<Manifold>(module, "Manifold")
      .def(py::init([](Rows<float> centres, Rows<float> axes, bool normalize, Lookup lookup,
                       Rows<double> scales, Rows<double> charts, Eigen::VectorXd periods,
                       Eigen::VectorXd starts) {
        return std::make_unique<Manifold>(LocalPca{centres, axes}, normalize, lookup,
                                          Charts{scales, charts, periods, starts});
      }))
      .def(
          "project",
          [](const Manifold& manifold, const RowsView<float>& patches, int threads) {
            Projection found = manifold.project(patches, threads);
            return std::tuple(std::move(found.cell), std::move(found.coordinates),
                              std::move(found.distance), std::move(found.parameters));
          },
          released)
      .def("reconstruct", &Manifold::reconstruct, released);
  module.def(
      "normalize_patches",
      [](Rows<float> patches) {
        normalize_patches(patches);
        return patches;
      },
      released);
  module.def("normal_cdf", py::vectorize(normal_cdf));
  module.def("render_steps", &render_steps, released);
  module.def("monomials", &monomials, released);
  module.def("fit_chart", &fit_chart, released);
}

}  // namespace edgefold::bindings
