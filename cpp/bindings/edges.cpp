#include <pybind11/eigen.h>

#include "bindings/bindings.hpp"
#include "contours/mask.hpp"
#include "edges/detect.hpp"
#include "edges/fit/own_steps.hpp"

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
                      const Array<float>& blur, int scale, int threads) {
  if (y.size() != x.size() || direction.size() != x.size() || blur.size() != x.size())
    throw py::value_error("the columns differ in length");
  if (x.size() > INT32_MAX / 2) throw py::value_error("contours are limited to 2^30 points");
  const OrientedPoints points{
      x.data(), y.data(), direction.data(), blur.data(), static_cast<std::int32_t>(x.size()),
      scale};
  const Contours found = without_gil([&] { return trace_contours(points, threads); });
  return py::make_tuple(Array<std::int32_t>(points.count, found.order.data()),
                        py::array(found.offsets.size(), found.offsets.data()),
                        py::array(py::dtype::of<bool>(), found.closed.size(), found.closed.data()));
}

void draw(const Array<double>& x, const Array<double>& y, const Array<std::int32_t>& order,
          const Array<std::int64_t>& offsets, const Array<std::uint8_t>& closed,
          py::array_t<bool, py::array::c_style> mask, bool all_gaps) {
  const auto copy = [](const auto& from) {
    return std::vector(from.data(), from.data() + from.size());
  };
  const Contours contours{copy(order), copy(offsets), copy(closed)};
  const auto within = [](const auto& values, Index end) {
    return std::all_of(values.begin(), values.end(), [&](Index i) { return i >= 0 && i < end; });
  };
  if (y.size() != x.size() || offsets.size() != closed.size() + 1 ||
      !within(contours.order, x.size()) || !within(contours.offsets, order.size() + 1))
    throw py::value_error("the contours do not match their points");
  auto* const pixels = reinterpret_cast<std::uint8_t*>(mask.mutable_data());
  const Index height = mask.shape(0), width = mask.shape(1);
  without_gil(
      [&] { draw_contours(contours, x.data(), y.data(), height, width, pixels, all_gaps); });
}

EdgeManifold make_manifold(const py::dict& arrays) {
  return EdgeManifold([&](const std::string& name) -> EdgeManifold::Array {
    if (!arrays.contains(name)) throw py::value_error("the edge manifold has no " + name);
    const auto array = arrays[name.c_str()].cast<Array<float>>();
    return {{array.shape(), array.shape() + array.ndim()},
            {array.data(), array.data() + array.size()}};
  });
}

}  // namespace

void bind_edges(py::module_& module) {
  module.def("trace_contours", &contours_of);
  module.def("draw_contours", &draw);
  py::class_<Edges>(module, "EdgeMemory");
  py::class_<EdgeManifold>(module, "EdgeManifold").def(py::init(&make_manifold));
  py::class_<OwnSteps>(module, "OwnSteps")
      .def(py::init(
               [](const Manifold& manifold, const Rows<bool>& window, std::array<int, 4> labels) {
                 return std::make_unique<OwnSteps>(
                     manifold, window, StepLabels{labels[0], labels[1], labels[2], labels[3]});
               }),
           py::keep_alive<1, 2>());
  py::class_<Detector>(module, "Detector")
      .def(py::init())
      .def_readonly_static("longest_side", &Detector::kLongestSide)
      .def_readonly_static("halo", &Detector::kHalo)
      .def("bytes", &Detector::bytes)
      .def("detect", [](Detector& detector, const Tile& tile, const Statistics& statistics,
                        const EdgeManifold& manifold, std::optional<double> min_contrast, int scale,
                        const Transfer& transfer, int threads, const std::array<double, 4>& wanted,
                        const OwnSteps* own_steps) {
        return to_dict(without_gil([&] {
          return detector.detect(tile, statistics, manifold,
                                 {min_contrast, scale, transfer, threads, own_steps},
                                 {wanted[0], wanted[1], wanted[2], wanted[3]});
        }));
      });
}

}  // namespace edgefold::bindings
