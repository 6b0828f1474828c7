// Bindings convert arguments and release the GIL, nothing else. Python has validated the values.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "base/threads.hpp"
#include "edges/edges.hpp"

namespace edgefold::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class Work>
auto without_gil(Work work) {
  const py::gil_scoped_release released;
  stop_if_interrupted();  // for a loop of short calls in a worker of `map`
  return work();
}

// For pickles that pass between the processes of one job.
template <class T>
py::bytes pack(const T* values, std::size_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

template <class T>
std::vector<T> unpack(const py::bytes& packed) {
  const std::string_view bytes = packed;
  std::vector<T> values(bytes.size() / sizeof(T));
  std::copy_n(bytes.data(), values.size() * sizeof(T), reinterpret_cast<char*>(values.data()));
  return values;
}

// Columns by name, as arrays that share the ownership of `found`.
py::dict to_dict(Edges found);

void bind_threads(py::module_& module);
void bind_image(py::module_& module);
void bind_transfer(py::module_& module);
void bind_manifold(py::module_& module);
void bind_find(py::module_& module);
void bind_edges(py::module_& module);
void bind_ridges(py::module_& module);
void bind_training(py::module_& module);
void bind_orientation(py::module_& module);
void bind_volume(py::module_& module);
void bind_output(py::module_& module);
void bind_corners(py::module_& module);
void bind_segments(py::module_& module);
void bind_measure(py::module_& module);
void bind_filtering(py::module_& module);
void bind_field_summary(py::module_& module);

}  // namespace edgefold::bindings
