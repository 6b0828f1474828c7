#include "base/buffer.hpp"
#include "bindings/bindings.hpp"
#include "image/block_sample.hpp"
#include "image/row_reader.hpp"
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

Array<float> reduced(const Tile& tile, const Statistics& statistics, int scale) {
  RowReader reader(tile, statistics, scale);
  const Octave octave = reader.octave();
  Array<float> rows({octave.height, octave.width});
  float* to = rows.mutable_data();
  without_gil([&] {
    for (Index y = 0; y < octave.height; ++y) reader.read(y, to + y * octave.width);
  });
  return rows;
}

// For pickles that pass between the processes of one job.
template <class T>
py::bytes pack(const T* values, std::size_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

template <class T>
std::vector<T> unpack(const py::bytes& packed) {
  const std::string_view bytes = packed;
  std::vector<T> values(bytes.size() / sizeof(T));
  std::copy_n(bytes.data(), values.size() * sizeof(T), reinterpret_cast<char*>(values.data()));
  return values;
}

void bind_sample(py::module_& module) {
  module.attr("block_side") = kBlockSide;
  module.def("sample_places", [](Index height, Index width, int round) -> py::object {
    const auto places = sample_places(height, width, round);
    if (!places) return py::none();
    return py::make_tuple(places->tops, places->lefts);
  });
  py::class_<Sample>(module, "Sample")
      .def(py::init())
      .def("add",
           [](Sample& sample, const Tile& tile, std::vector<Index> tops, std::vector<Index> lefts,
              bool opponents) { without_gil([&] { sample.add(tile, {tops, lefts}, opponents); }); })
      .def("merge", &Sample::merge)
      .def("is_enough", &Sample::is_enough)
      .def("statistics", &statistics_of)
      .def(py::pickle(
          [](const Sample& sample) {
            const auto plane = [&](int k) {
              return pack(sample.planes[k].data(), sample.planes[k].size());
            };
            return py::make_tuple(plane(0), plane(1), plane(2), sample.lowest, sample.highest);
          },
          [](const py::tuple& state) {
            const auto plane = [&](int k) { return unpack<BlockMeasures>(state[k]); };
            return Sample{
                {plane(0), plane(1), plane(2)}, state[3].cast<double>(), state[4].cast<double>()};
          }));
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
      .def("channel_noise", &Statistics::channel_noise)
      .def("dictate_noise", &Statistics::dictate_noise)
      .def(py::pickle([](const Statistics& statistics) { return pack(&statistics, 1); },
                      [](const py::bytes& state) { return unpack<Statistics>(state).at(0); }));
  bind_sample(module);
  module.def("measure_statistics", &measure_statistics, py::arg("image"),
             py::arg("opponents") = false, py::call_guard<py::gil_scoped_release>());
  module.def("reduced", &reduced);

  module.attr("instruction_sets") = py::make_tuple(kIsaNames[0], kIsaNames[1], kIsaNames[2]);
  module.def("best_isa", [] { return static_cast<int>(best_isa()); });
  module.def("active_isa", [] { return static_cast<int>(active_isa()); });
  module.def("cap_isa", [](int cap) { cap_isa(static_cast<Isa>(cap)); });
}

}  // namespace edgefold::bindings
