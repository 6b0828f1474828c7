#include "edgefold/fits.hpp"

#include <stdexcept>
#include <string>

#include "api/checks.hpp"
#include "measure/caliper.hpp"
#include "measure/find_shapes.hpp"
#include "measure/fit_results.hpp"

namespace ef {
namespace {

namespace measure = edgefold::measure;

constexpr double kMostDoubt = 0.25;  // a size within four errors of infinity is no size

void check_cutoff(const std::string& name, std::optional<double> value) {
  if (value && !(*value > 0 && *value < HUGE_VAL))
    throw std::invalid_argument(name + " must be positive and finite, got " +
                                std::to_string(*value));
}

template <class Model>
auto fit_as(const std::string& name, const measure::ScaledPoints& scaled, FitOptions options) {
  check_cutoff("cutoff", options.cutoff), check_cutoff("upr", options.upr);
  if (options.upr && (options.cutoff || std::is_same_v<Model, measure::Line>))
    throw std::invalid_argument("upr is for a circle or an ellipse, in place of cutoff");
  const std::string count = std::to_string(scaled.points.size());
  if (scaled.points.size() < Model::size) {
    throw std::invalid_argument(name + " needs at least " + std::to_string(Model::size) +
                                " points, got " + count);
  }
  if (options.cutoff) *options.cutoff /= scaled.unit;
  if (const auto found = measure::fit<Model>(scaled.points, options)) {
    auto result = measure::result_of(*found, scaled);
    if (!(measure::doubt(result) > kMostDoubt)) return result;
  }
  throw std::invalid_argument("these " + count + " points do not determine " + name);
}

}  // namespace

LineFit fit_line(const Edges& edges, const FitOptions& options) {
  return fit_as<measure::Line>("a line", measure::points_to_fit(edges), options);
}
CircleFit fit_circle(const Edges& edges, const FitOptions& options) {
  return fit_as<measure::Circle>("a circle", measure::points_to_fit(edges), options);
}
EllipseFit fit_ellipse(const Edges& edges, const FitOptions& options) {
  return fit_as<measure::Ellipse>("an ellipse", measure::points_to_fit(edges), options);
}

LineFit fit_line(const std::vector<Position>& points, const FitOptions& options) {
  return fit_as<measure::Line>("a line", measure::points_to_fit(points), options);
}
CircleFit fit_circle(const std::vector<Position>& points, const FitOptions& options) {
  return fit_as<measure::Circle>("a circle", measure::points_to_fit(points), options);
}
EllipseFit fit_ellipse(const std::vector<Position>& points, const FitOptions& options) {
  return fit_as<measure::Ellipse>("an ellipse", measure::points_to_fit(points), options);
}

std::vector<Shape> shapes(const Edges& edges, int threads) {
  edgefold::api::check_threads(threads);
  return measure::find_shapes(edges, threads);
}

std::vector<Crossing> caliper(const Edges& edges, Position start, Position end,
                              const CaliperOptions& options) {
  constexpr double kLeastWidth = 3;  // px; a narrower strip may hold only one point of an edge
  const double length = std::hypot(end.x - start.x, end.y - start.y);
  if (!std::isfinite(length)) throw std::invalid_argument("start and end must be finite");
  if (length == 0) throw std::invalid_argument("start and end must differ");
  edgefold::api::check_amount("width", options.width);
  if (options.width < kLeastWidth)
    throw std::invalid_argument("width must be at least 3 px, got " +
                                std::to_string(options.width));
  edgefold::api::check_range("polarity", options.polarity, -1, 1);
  return measure::caliper(edges, start, end, options);
}

}  // namespace ef
