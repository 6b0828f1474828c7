#include "bindings/bindings.hpp"
#include "edgefold/fits.hpp"
#include "measure/sharpness.hpp"

namespace edgefold::bindings {
namespace {

// From Python's Edges.
ef::Edges to_edges(const py::object& from) {
  const Array<double> x(from.attr("x")), y(from.attr("y"));
  const Array<float> direction(from.attr("direction")), blur(from.attr("blur")),
      position_std(from.attr("position_std"));
  for (const auto size : {y.size(), direction.size(), blur.size(), position_std.size()}) {
    if (size != x.size()) throw py::value_error("the columns differ in length");
  }
  ef::Edges edges{{}, 0, from.attr("options").attr("get")("scale", 1).cast<int>()};
  edges.points.reserve(x.size());
  // No fit reads contrast, curvature or residual.
  InterruptPoll poll;
  for (py::ssize_t i = 0; i < x.size(); ++i, poll()) {
    edges.points.push_back({x.data()[i], y.data()[i], direction.data()[i], blur.data()[i], 0, 0, 0,
                            position_std.data()[i]});
  }
  return edges;
}

// The fields of Python's result, in their order.
template <class... Rest>
py::tuple fields_from(const ef::Fit& fit, const Rest&... rest) {
  Array<bool> inliers(static_cast<py::ssize_t>(fit.inliers.size()));
  std::copy(fit.inliers.begin(), fit.inliers.end(), inliers.mutable_data());
  return py::make_tuple(fit.x, fit.y, fit.rms, inliers, rest...);
}
py::tuple fields(const ef::LineFit& f) {
  return fields_from(f, f.angle, std::pair(f.start.x, f.start.y), std::pair(f.end.x, f.end.y),
                     f.offset_std, f.angle_std, f.straightness);
}
py::tuple fields(const ef::CircleFit& f) {
  return fields_from(f, f.radius, f.x_std, f.y_std, f.radius_std, f.roundness);
}
py::tuple fields(const ef::EllipseFit& f) {
  return fields_from(f, f.major, f.minor, f.angle, f.x_std, f.y_std, f.major_std, f.minor_std,
                     f.angle_std, f.form_error);
}

template <auto fit>
py::tuple fit_shape(const py::object& from) {
  const ef::Edges edges = to_edges(from);
  return fields(without_gil([&] { return fit(edges); }));
}

py::list shapes(const py::object& from, int threads) {
  const ef::Edges edges = to_edges(from);
  py::list rows;
  for (const ef::Shape& shape : without_gil([&] { return ef::shapes(edges, threads); })) {
    rows.append(py::make_tuple(
        shape.fit.index(), std::visit([](const auto& fit) { return fields(fit); }, shape.fit),
        py::array(shape.indices.size(), shape.indices.data()), shape.arc_start, shape.arc_sweep));
  }
  return rows;
}

py::list crossings(const py::object& from, double x0, double y0, double x1, double y1,
                   double width) {
  const ef::Edges edges = to_edges(from);
  py::list rows;
  for (const ef::Crossing& c :
       without_gil([&] { return ef::caliper(edges, {x0, y0}, {x1, y1}, width); }))
    rows.append(py::make_tuple(c.position, c.position_std, c.polarity, c.x, c.y));
  return rows;
}

}  // namespace

void bind_measure(py::module_& module) {
  module.def("fit_line", fit_shape<ef::fit_line>);
  module.def("fit_circle", fit_shape<ef::fit_circle>);
  module.def("fit_ellipse", fit_shape<ef::fit_ellipse>);
  module.def("shapes", &shapes);
  module.def("caliper", &crossings);
  module.def("sharpness", [](const Tile& image, const EdgeManifold& manifold,
                             const Transfer& transfer, int threads) {
    const auto found =
        without_gil([&] { return measure::sharpness(image, manifold, transfer, threads); });
    return std::pair(found.blur, found.points);
  });
  module.def("mtf50", [](double blur) { return ef::Sharpness{blur, 0}.mtf50(); });
}

}  // namespace edgefold::bindings
