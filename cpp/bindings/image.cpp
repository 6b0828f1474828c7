#include "base/buffer.hpp"
#include "bindings/bindings.hpp"
#include "image/statistics.hpp"
#include "simd/dispatch.hpp"

namespace edgefold::bindings {
namespace {

PixelType pixel_type(const py::dtype& dtype) {
  for (int i = 0; i <= static_cast<int>(PixelType::f64); ++i) {
    const auto type = static_cast<PixelType>(i);
    const py::dtype known =
        with_pixel_type(type, [](auto value) { return py::dtype::of<decltype(value)>(); });
    if (known.kind() == dtype.kind() && known.itemsize() == dtype.itemsize()) return type;
  }
  throw py::type_error("unsupported pixel type");
}

ImageView view_of(const py::array& array) {
  const bool planar = array.ndim() == 2;
  return {static_cast<const std::byte*>(array.data()),
          pixel_type(array.dtype()),
          !array.dtype().attr("isnative").cast<bool>(),
          array.shape(0),
          array.shape(1),
          planar ? 1 : static_cast<int>(array.shape(2)),
          array.strides(0),
          array.strides(1),
          planar ? 0 : array.strides(2)};
}

void bind_sample(py::module_& module) {
  module.attr("cell_side") = kCellSide;
  py::class_<Lattice>(module, "Lattice")
      .def_readonly("tops", &Lattice::tops)
      .def_readonly("lefts", &Lattice::lefts);
  module.def("sample_lattice", &sample_lattice);
  py::class_<Sample>(module, "Sample")
      .def(py::init())
      .def("add", &Sample::add, py::call_guard<py::gil_scoped_release>())
      .def("merge", &Sample::merge)
      .def("is_enough", &Sample::is_enough)
      .def("statistics", &statistics_of)
      .def(py::pickle(
          [](const Sample& sample) {
            return py::make_tuple(pack(sample.cells.data(), sample.cells.size()), sample.lowest,
                                  sample.highest);
          },
          [](const py::tuple& state) {
            return Sample{unpack<SampledCell>(state[0]), state[1].cast<double>(),
                          state[2].cast<double>()};
          }));
}

// Every field, in the order of a pickle.
auto fields_of(Statistics& statistics) {
  auto& [offset, gain, noise, range, step, stair, model] = statistics;
  auto& [planes, growth, quiet_level, map, typical, independence, evidence] = model;
  auto& [factors, rows, columns, top, left, pitch] = map;
  const auto bands = [](NoiseBands& plane) {
    auto& [finest, pixel, gradient, broad] = plane;
    return std::tie(finest, pixel, gradient, broad);
  };
  return std::tuple_cat(
      std::tie(offset, gain, noise, range, step, stair, growth, quiet_level, typical),
      std::tie(factors, rows, columns, top, left, pitch, independence, evidence), bands(planes[0]),
      bands(planes[1]), bands(planes[2]));
}

Statistics unpickled(const py::tuple& state) {
  Statistics statistics;
  std::size_t i = 0;
  std::apply(
      [&](auto&... field) { ((field = state[i++].cast<std::decay_t<decltype(field)>>()), ...); },
      fields_of(statistics));
  return statistics;
}

}  // namespace

void bind_image(py::module_& module) {
  py::class_<Tile>(module, "Tile")
      .def(py::init([](const py::array& pixels, const std::optional<py::array>& mask, Index top,
                       Index left) {
             return Tile{view_of(pixels), mask ? view_of(*mask) : ImageView{}, top, left};
           }),
           py::arg("pixels").noconvert(), py::arg("mask").noconvert() = py::none(),
           py::arg("top") = 0, py::arg("left") = 0, py::keep_alive<1, 2>(), py::keep_alive<1, 3>());

  py::class_<Statistics>(module, "Statistics")
      .def_readonly("offset", &Statistics::offset)
      .def_readonly("gain", &Statistics::gain)
      .def_readonly("noise", &Statistics::noise)
      .def_readonly("range", &Statistics::range)
      .def_readonly("step", &Statistics::step)
      .def_property_readonly("independence",
                             [](const Statistics& own) { return own.noise_model.independence; })
      .def("channel_noise", &Statistics::channel_noise)
      .def("dictate_noise", &Statistics::dictate_noise)
      .def(py::pickle(
          [](Statistics statistics) { return py::tuple(py::cast(fields_of(statistics))); },
          &unpickled));
  bind_sample(module);
  module.def("measure_statistics", &measure_statistics, py::arg("image"),
             py::arg("opponents") = false, py::call_guard<py::gil_scoped_release>());

  module.attr("instruction_sets") = py::make_tuple(kIsaNames[0], kIsaNames[1], kIsaNames[2]);
  module.def("best_isa", [] { return static_cast<int>(best_isa()); });
  module.def("active_isa", [] { return static_cast<int>(active_isa()); });
  module.def("cap_isa", [](int cap) { cap_isa(static_cast<Isa>(cap)); });
}

}  // namespace edgefold::bindings
