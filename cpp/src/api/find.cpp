#include "manifold/find/find.hpp"

#include <stdexcept>
#include <string>

#include "api/checks.hpp"

namespace ef {
namespace {

using edgefold::Index;
using edgefold::Rows;

template <class T>
Rows<T> checked_rows(const char* name, const std::vector<T>& values, Index rows, Index columns) {
  if (static_cast<Index>(values.size()) != rows * columns) {
    throw std::invalid_argument(std::string(name) + " must have " + std::to_string(rows) + " x " +
                                std::to_string(columns) + " values, got " +
                                std::to_string(values.size()));
  }
  if (!std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); }))
    throw std::invalid_argument(std::string(name) + " holds NaN or inf");
  return Eigen::Map<const Rows<T>>(values.data(), rows, columns);
}

edgefold::Finder finder_of(const ManifoldArrays& a) {
  constexpr Index kMost = 1 << 20;
  namespace api = edgefold::api;
  api::check_range("window_width", a.window_width, 1, kMost);
  api::check_range("window_height", a.window_height, 1, kMost);
  const Rows<bool> window =
      checked_rows("window", a.window, a.window_height, a.window_width).cast<bool>();
  const Index pixels = window.count(), labels = a.periods.size();
  api::check_range("the window's count of pixels", pixels, 1, kMost);
  const Index cells = a.centres.size() / pixels;
  api::check_range("the count of centres", cells, 1, kMost);
  const Index components = a.scales.size() / cells,
              terms =
                  std::max<Index>((labels ? a.charts.size() / labels : a.norms.size()) / cells, 1);
  const edgefold::Manifold trained(
      {checked_rows("centres", a.centres, cells, pixels),
       checked_rows("axes", a.axes, cells * components, pixels)},
      a.normalize,
      a.lookup_by_error ? edgefold::Lookup::least_error : edgefold::Lookup::nearest_centre,
      {checked_rows("scales", a.scales, cells, components),
       checked_rows("charts", a.charts, cells * terms, labels),
       checked_rows("periods", a.periods, labels, 1), checked_rows("starts", a.starts, labels, 1)});
  return {trained, window, checked_rows("norms", a.norms, a.norms.empty() ? 0 : cells, terms),
          checked_rows("bounds", a.bounds, a.bounds.empty() ? 0 : labels, 2)};
}

}  // namespace

struct Manifold::Tables {
  edgefold::Finder finder;
};

Manifold::Manifold(const ManifoldArrays& arrays) : tables_(new Tables{finder_of(arrays)}) {}

std::vector<Match> Manifold::find(const ImageView& image, const FindOptions& options) const {
  edgefold::api::check_amount("min_score", options.min_score);
  edgefold::api::check_amount("noise", options.noise);
  return tables_->finder.find(edgefold::api::checked_tile(image, options), options.min_score,
                              options.noise, options.threads);
}

}  // namespace ef
