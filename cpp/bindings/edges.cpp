#include "bindings/bindings.hpp"
#include "contours/contours.hpp"
#include "edges/detect.hpp"

namespace edgefold::bindings {

py::dict to_dict(Edges found) {
  const py::object owner = py::cast(std::move(found));
  const Edges& edges = owner.cast<const Edges&>();
  const auto column = [&](const auto* data) { return py::array(edges.size(), data, owner); };
  const EdgeColumns& c = edges.columns();
  using namespace py::literals;
  return py::dict("x"_a = column(c.x), "y"_a = column(c.y), "direction"_a = column(c.direction),
                  "blur"_a = column(c.blur), "contrast"_a = column(c.contrast),
                  "curvature"_a = column(c.curvature), "residual"_a = column(c.residual),
                  "position_std"_a = column(c.position_std));
}

namespace {

py::tuple contours_of(const Array<double>& x, const Array<double>& y, const Array<float>& direction,
                      int threads) {
  if (y.size() != x.size() || direction.size() != x.size())
    throw py::value_error("the columns differ in length");
  if (x.size() > INT32_MAX / 2) throw py::value_error("contours are limited to 2^30 points");
  const OrientedPoints points{x.data(), y.data(), direction.data(),
                              static_cast<std::int32_t>(x.size())};
  const Contours found = without_gil([&] { return trace_contours(points, threads); });
  return py::make_tuple(Array<std::int32_t>(points.count, found.order.data()),
                        py::array(found.offsets.size(), found.offsets.data()),
                        py::array(py::dtype::of<bool>(), found.closed.size(), found.closed.data()));
}

StepManifold make_manifold(const Array<float>& filters, const Array<float>& charts,
                           const Array<float>& constants, const Array<std::uint8_t>& lookup,
                           const Array<float>& bounds) {
  const py::ssize_t cells = filters.shape(0);
  if (filters.size() != cells * (1 + StepCell::kComponents) * StepCell::kPixels ||
      charts.size() != cells * StepCell::kOutputs * StepCell::kTerms ||
      constants.size() != cells * (StepCell::kCurvatureNoise + 1) ||
      lookup.ndim() != StepTable::kAxes || bounds.size() != 2 * StepTable::kAxes) {
    throw py::value_error("the step manifold's arrays have the wrong shapes");
  }
  const std::vector<int> bins(lookup.shape(), lookup.shape() + StepTable::kAxes);
  return {static_cast<int>(cells), filters.data(), charts.data(), constants.data(),
          lookup.data(),           bins.data(),    bounds.data()};
}

}  // namespace

void bind_edges(py::module_& module) {
  module.def("trace_contours", &contours_of);
  py::class_<Edges>(module, "EdgeMemory");
  py::class_<StepManifold>(module, "StepManifold")
      .def(py::init(&make_manifold), py::arg("filters"), py::arg("charts"), py::arg("constants"),
           py::arg("lookup"), py::arg("bounds"));

  py::class_<Detector>(module, "Detector")
      .def(py::init())
      .def_readonly_static("longest_side", &Detector::kLongestSide)
      .def_readonly_static("halo", &Detector::kHalo)
      .def("bytes", &Detector::bytes)
      .def("detect",
           [](Detector& detector, const Tile& tile, const Statistics& statistics,
              const StepManifold& manifold, std::optional<double> min_contrast, int scale,
              const Transfer& transfer, int threads, const std::array<double, 4>& wanted) {
             return to_dict(without_gil([&] {
               return detector.detect(tile, statistics, manifold,
                                      {min_contrast, scale, transfer, threads},
                                      {wanted[0], wanted[1], wanted[2], wanted[3]});
             }));
           });
}

}  // namespace edgefold::bindings
