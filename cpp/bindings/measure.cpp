#include "bindings/bindings.hpp"
#include "edgefold/fits.hpp"
#include "measure/sharpness.hpp"

namespace edgefold::bindings {
namespace {

// From Python's Edges.
ef::Edges to_edges(const py::object& from) {
  const Array<double> x(from.attr("x")), y(from.attr("y"));
  std::vector<Array<float>> columns;
  for (const char* name : {"direction", "blur", "contrast", "curvature", "position_std"})
    columns.emplace_back(from.attr(name));
  if (y.size() != x.size() ||
      std::any_of(columns.begin(), columns.end(), [&](auto& c) { return c.size() != x.size(); }))
    throw py::value_error("the columns differ in length");
  ef::Edges edges{{},
                  0,
                  from.attr("options").attr("get")("scale", 1).cast<int>(),
                  from.attr("pixel_size").cast<double>()};
  edges.points.reserve(x.size());
  InterruptPoll poll;
  for (py::ssize_t i = 0, count = x.size(); i < count; ++i, poll()) {
    const auto at = [&](int column) { return columns[column].data()[i]; };
    edges.points.push_back({x.data()[i], y.data()[i], at(0), at(1), at(2), at(3), 0,
                            at(4)});  // nothing here reads the residual
  }
  return edges;
}

std::vector<ef::Position> to_positions(const Array<double>& from) {
  std::vector<ef::Position> positions(from.size() / 2);
  for (std::size_t i = 0; i < positions.size(); ++i)
    positions[i] = {from.data()[2 * i], from.data()[2 * i + 1]};
  return positions;
}

// The columns that change, by name, and the pixel's size.
py::dict transformed(const py::object& from, const py::function& mapping) {
  const ef::Edges edges = ef::transformed(to_edges(from), [&](std::vector<ef::Position>& places) {
    places = to_positions(mapping(Array<double>({places.size(), std::size_t{2}}, &places[0].x)));
  });
  const auto column = [&](auto member) {
    Array<std::decay_t<decltype(edges.points[0].*member)>> values(edges.points.size());
    auto* to = values.mutable_data();
    for (const ef::EdgePoint& p : edges.points) *to++ = p.*member;
    return values;
  };
  using namespace py::literals;
  using P = ef::EdgePoint;
  return py::dict("x"_a = column(&P::x), "y"_a = column(&P::y),
                  "direction"_a = column(&P::direction), "blur"_a = column(&P::blur),
                  "curvature"_a = column(&P::curvature),
                  "position_std"_a = column(&P::position_std), "pixel_size"_a = edges.pixel_size);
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

// `fit` takes Edges or bare points.
template <class Fit>
auto fitting(Fit fit) {
  return [fit](const py::object& from, int method, std::optional<double> cutoff,
               std::optional<double> upr) {
    const ef::FitOptions options{static_cast<ef::FitMethod>(method), cutoff, upr};
    const auto to = [&](const auto& points) {
      return fields(without_gil([&] { return fit(points, options); }));
    };
    return py::isinstance<py::array>(from) ? to(to_positions(from)) : to(to_edges(from));
  };
}

py::list shapes(const py::object& from, int threads) {
  const ef::Edges edges = to_edges(from);
  py::list rows;
  for (const ef::Shape& shape : without_gil([&] { return ef::shapes(edges, threads); })) {
    rows.append(py::make_tuple(shape.fit.index(),
                               std::visit([](const auto& fit) { return fields(fit); }, shape.fit),
                               py::array(shape.indices.size(), shape.indices.data()),
                               shape.arc_start, shape.arc_sweep, shape.arc_seen));
  }
  return rows;
}

py::list crossings(const py::object& from, double x0, double y0, double x1, double y1, double width,
                   int polarity, int pick) {
  const ef::Edges edges = to_edges(from);
  const ef::CaliperOptions options{width, polarity, static_cast<ef::Pick>(pick)};
  py::list rows;
  for (const ef::Crossing& c :
       without_gil([&] { return ef::caliper(edges, {x0, y0}, {x1, y1}, options); }))
    rows.append(py::make_tuple(c.position, c.position_std, c.polarity, c.x, c.y, c.contrast));
  return rows;
}

}  // namespace

void bind_measure(py::module_& module) {
  module.def("fit_line", fitting([](auto&... given) { return ef::fit_line(given...); }));
  module.def("fit_circle", fitting([](auto&... given) { return ef::fit_circle(given...); }));
  module.def("fit_ellipse", fitting([](auto&... given) { return ef::fit_ellipse(given...); }));
  module.def("transformed", &transformed);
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
