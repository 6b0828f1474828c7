#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "bindings/bindings.hpp"
#include "output/backdrop.hpp"
#include "output/csv.hpp"
#include "output/edge_strokes.hpp"

namespace edgefold::bindings {
namespace {

py::bytes format_csv(const std::vector<std::tuple<Array<double>, int, bool>>& arrays,
                     std::size_t rows) {
  std::vector<output::Column> columns;
  for (const auto& [values, digits, significant] : arrays) {
    columns.push_back({values.data(), digits, significant});
  }
  Buffer<char> memory;
  return py::bytes(without_gil([&] { return output::format_csv(columns, rows, memory); }));
}

void draw_segments(Array<std::uint8_t> canvas, const Array<double>& ends,
                   const Array<std::uint8_t>& colours, double width) {
  const output::Canvas target{canvas.mutable_data(), canvas.shape(1), canvas.shape(0)};
  const output::Segments segments{ends.data(), colours.data(),
                                  static_cast<std::size_t>(ends.shape(0))};
  py::gil_scoped_release released;
  output::draw_segments(target, segments, width);
}

void draw_edges(Array<std::uint8_t> canvas, const Array<double>& x, const Array<double>& y,
                const Array<float>& direction, const Array<float>& contrast, float full_contrast,
                int zoom) {
  const output::Canvas target{canvas.mutable_data(), canvas.shape(1), canvas.shape(0)};
  const output::StrokedPoints points{x.data(), y.data(), direction.data(), contrast.data(),
                                     static_cast<std::size_t>(x.size())};
  without_gil([&] { output::draw_edges(target, points, full_contrast, zoom); });
}

Array<std::uint8_t> paint_backdrop(const Tile& image, int zoom) {
  Array<std::uint8_t> rgb({zoom * image.pixels.height, zoom * image.pixels.width, Index{3}});
  std::uint8_t* const to = rgb.mutable_data();
  without_gil([&] { output::paint_backdrop(image, zoom, to); });
  return rgb;
}

}  // namespace

void bind_output(py::module_& module) {
  module.def("format_csv", &format_csv, py::arg("columns"), py::arg("rows"));
  // A converted canvas would be a copy, and the drawing would be lost.
  module.def("draw_segments", &draw_segments, py::arg("canvas").noconvert(), py::arg("ends"),
             py::arg("colours"), py::arg("width"));
  module.def("draw_edges", &draw_edges, py::arg("canvas").noconvert(), py::arg("x"), py::arg("y"),
             py::arg("direction"), py::arg("contrast"), py::arg("full_contrast"), py::arg("zoom"));
  module.def("paint_backdrop", &paint_backdrop);
}

}  // namespace edgefold::bindings
