#include "bindings/bindings.hpp"
#include "measure/caliper.hpp"
#include "measure/fit.hpp"
#include "measure/outline.hpp"

namespace edgefold::bindings {
namespace {

using namespace measure;

// `table` is (6, n), with a row for each member of Point.
Points to_points(const Array<double>& table) {
  const auto from = table.unchecked<2>();
  if (from.shape(0) != 6) throw py::value_error("points must have shape (6, n)");
  Points points;
  points.reserve(from.shape(1));
  InterruptPoll poll;
  for (py::ssize_t i = 0; i < from.shape(1); ++i, poll())
    points.push_back({from(0, i), from(1, i), from(2, i), from(3, i), from(4, i), from(5, i)});
  return points;
}

py::tuple members(const Line& s) { return py::make_tuple(s.x, s.y, s.dx, s.dy); }
py::tuple members(const Circle& s) { return py::make_tuple(s.x, s.y, s.radius); }
py::tuple members(const Ellipse& s) {
  return py::make_tuple(s.x, s.y, s.major, s.minor, s.dx, s.dy);
}

template <class Shape>
py::object fit_shape(const Array<double>& table) {
  const Points points = to_points(table);
  const auto found = without_gil([&] { return fit<Shape>(points); });
  if (!found) return py::none();
  return py::make_tuple(
      members(found->shape), Array<double>({Shape::size, Shape::size}, found->covariance.data()),
      Array<std::uint8_t>(points.size(), found->inliers.data()), found->rms, found->form);
}

}  // namespace

void bind_measure(py::module_& module) {
  module.def("fit_line", fit_shape<Line>);
  module.def("fit_circle", fit_shape<Circle>);
  module.def("fit_ellipse", fit_shape<Ellipse>);
  module.def("caliper", [](const Array<double>& table, double x, double y, double dx, double dy,
                           double length, double width) {
    const Points points = to_points(table);
    py::list rows;
    for (const Crossing& c :
         without_gil([&] { return caliper(points, {x, y, dx, dy}, length, width); }))
      rows.append(py::make_tuple(c.position, c.std, c.polarity));
    return rows;
  });
  module.def("split_outline", [](const Array<double>& table, bool closed) {
    const Points path = to_points(table);
    py::list rows;
    for (const Piece& piece : without_gil([&] { return split_outline(path, closed); }))
      rows.append(py::make_tuple(static_cast<int>(piece.kind), piece.first, piece.count));
    return rows;
  });
}

}  // namespace edgefold::bindings
