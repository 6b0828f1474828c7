// What python/training needs to know of the detector.
#include "bindings/bindings.hpp"
#include "edges/candidates/peak_list.hpp"
#include "edges/fit/tables.hpp"

namespace edgefold::bindings {

void bind_training(py::module_& module) {
  module.def("list_peaks", [](const Tile& image, float noise, float floor) {
    const auto peaks = without_gil([&] { return list_peaks(image, noise, floor); });
    return Array<float>({peaks.size(), sizeof(ListedPeak) / sizeof(float)},
                        reinterpret_cast<const float*>(peaks.data()));
  });
  using namespace py::literals;
  module.attr("real_cell_layout") =
      py::dict("angles"_a = RealCells::kAngles, "offsets"_a = RealCells::kOffsets,
               "width_bounds"_a = std::vector(std::begin(RealCells::kWidthBounds),
                                              std::end(RealCells::kWidthBounds)),
               "filters"_a = RealCells::kFilters,
               "hidden"_a = py::make_tuple(RealCells::kHidden[0], RealCells::kHidden[1]));
}

}  // namespace edgefold::bindings
