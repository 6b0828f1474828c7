#include "manifold/find/find.hpp"

#include <pybind11/eigen.h>

#include "bindings/bindings.hpp"

namespace edgefold::bindings {

void bind_find(py::module_& module) {
  py::class_<Finder>(module, "Finder")
      .def(py::init<const Manifold&, Rows<bool>, const Rows<double>&, Rows<double>>(),
           py::call_guard<py::gil_scoped_release>())
      // Rows of x, y, amplitude, score and each label.
      .def("find", [](const Finder& finder, const Tile& image, double min_score,
                      std::optional<double> noise, int threads) {
        const std::vector<ef::Match> matches =
            without_gil([&] { return finder.find(image, min_score, noise, threads); });
        Array<double> rows({4 + finder.labels(), static_cast<Index>(matches.size())});
        auto to = rows.mutable_unchecked<2>();
        for (Index i = 0; i < to.shape(1); ++i) {
          const ef::Match& match = matches[i];
          to(0, i) = match.x, to(1, i) = match.y, to(2, i) = match.amplitude,
                to(3, i) = match.score;
          for (Index p = 0; p < finder.labels(); ++p) to(4 + p, i) = match.parameters[p];
        }
        return rows;
      });
}

}  // namespace edgefold::bindings
