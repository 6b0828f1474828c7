#include "ridges/ridges.hpp"

#include "api/manifolds.hpp"
#include "bindings/bindings.hpp"
#include "ridges/paths.hpp"

namespace edgefold::bindings {
namespace {

py::dict find_ridges(const Tile& tile, const Statistics& statistics, bool bright, bool dark,
                     std::array<double, 2> widths, std::optional<double> blur,
                     std::optional<double> min_contrast, const Transfer& transfer, int threads,
                     const std::array<double, 4>& wanted) {
  const py::object owner = py::cast(without_gil([&] {
    return ridges::find_ridges(
        tile, statistics, api::bar_manifold().tables,
        {bright, dark, widths[0], widths[1], blur, min_contrast, transfer, threads},
        {wanted[0], wanted[1], wanted[2], wanted[3]});
  }));
  const auto& found = owner.cast<const ridges::Points&>();
  const auto column = [&](const auto* data) { return py::array(found.count, data, owner); };
  const ridges::Columns& c = found.columns;
  using namespace py::literals;
  return py::dict("x"_a = column(c.x), "y"_a = column(c.y), "angle"_a = column(c.angle),
                  "width"_a = column(c.width), "blur"_a = column(c.blur),
                  "contrast"_a = column(c.contrast), "position_std"_a = column(c.position_std),
                  "width_std"_a = column(c.width_std));
}

py::dict trace_paths(const Array<double>& x, const Array<double>& y, const Array<float>& angle,
                     const Array<float>& width, const Array<float>& contrast) {
  for (const py::ssize_t size : {y.size(), angle.size(), width.size(), contrast.size()}) {
    if (size != x.size()) throw py::value_error("the columns differ in length");
  }
  if (x.size() > INT32_MAX / 2) throw py::value_error("paths are limited to 2^30 points");
  const ridges::LinePoints points{x.data(),        y.data(),
                                  angle.data(),    width.data(),
                                  contrast.data(), static_cast<std::int32_t>(x.size())};
  const ridges::Paths found = without_gil([&] { return ridges::trace_paths(points); });
  const auto flat = [](const auto& values) { return py::array(values.size(), values.data()); };
  const auto pairs = [](py::dtype type, const auto& values) {
    return py::array(type, {values.size(), std::size_t{2}}, values.data());
  };
  using namespace py::literals;
  return py::dict(
      "indices"_a = flat(found.order), "offsets"_a = flat(found.offsets),
      "closed"_a = py::array(py::dtype::of<bool>(), found.closed.size(), found.closed.data()),
      "lengths"_a = flat(found.lengths), "widths"_a = flat(found.widths),
      "ends_at"_a = pairs(py::dtype::of<std::int32_t>(), found.ends_at),
      "junctions"_a = pairs(py::dtype::of<double>(), found.junctions));
}

}  // namespace

void bind_ridges(py::module_& module) {
  py::class_<ridges::Points>(module, "RidgeMemory");
  module.attr("ridge_halo") = ridges::kHalo;
  module.def("find_ridges", &find_ridges);
  module.def("trace_paths", &trace_paths);
}

}  // namespace edgefold::bindings
