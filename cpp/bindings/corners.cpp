#include "corners/corners.hpp"

#include "bindings/bindings.hpp"

namespace edgefold::bindings {
namespace {

Array<double> columns_of_corners(const std::vector<corners::Corner>& found) {
  Array<double> columns({py::ssize_t{4}, static_cast<py::ssize_t>(found.size())});
  auto to = columns.mutable_unchecked<2>();
  for (py::ssize_t i = 0; i < to.shape(1); ++i) {
    to(0, i) = found[i].x, to(1, i) = found[i].y;
    to(2, i) = found[i].scale, to(3, i) = found[i].strength;
  }
  return columns;
}

}  // namespace

void bind_corners(py::module_& module) {
  module.def("find_corners", [](const Tile& image, const Statistics& statistics, int threads) {
    return columns_of_corners(
        without_gil([&] { return corners::find_corners(image, statistics, threads); }));
  });
  module.def("refine_corners", [](const Tile& image, const Statistics& statistics,
                                  const corners::Places& points, int threads) {
    return columns_of_corners(
        without_gil([&] { return corners::refine_corners(image, statistics, points, threads); }));
  });
}

}  // namespace edgefold::bindings
