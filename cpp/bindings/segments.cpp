#include "segments/segments.hpp"

#include "bindings/bindings.hpp"

namespace edgefold::bindings {
namespace {

// A row for each, of the members of ef::Segment.
Array<double> segments_of(const Array<double>& x, const Array<double>& y,
                          const Array<float>& direction, const Array<float>& blur,
                          const Array<float>& contrast, const Array<float>& position_std, int scale,
                          double pixel_size, double min_length, int threads) {
  for (const auto size :
       {y.size(), direction.size(), blur.size(), contrast.size(), position_std.size()})
    if (size != x.size()) throw py::value_error("the columns differ in length");
  if (x.size() > INT32_MAX / 2) throw py::value_error("segments are limited to 2^30 points");
  const segments::Points points{{x.data(), y.data(), direction.data(), blur.data(),
                                 static_cast<std::int32_t>(x.size()), scale},
                                contrast.data(),
                                position_std.data()};
  const std::vector<ef::Segment> found = without_gil(
      [&] { return segments::find_segments(points, pixel_size, min_length, threads).segments; });
  return Array<double>({found.size(), sizeof(ef::Segment) / sizeof(double)},
                       reinterpret_cast<const double*>(found.data()));
}

}  // namespace

void bind_segments(py::module_& module) {
  module.def("find_segments", &segments_of);
  module.def("min_contrast_of_segments", &segments::default_min_contrast);
}

}  // namespace edgefold::bindings
