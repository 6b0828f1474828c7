#include "orientation/volume/volume.hpp"

#include "bindings/bindings.hpp"
#include "orientation/square_pixels.hpp"

namespace edgefold::bindings {
namespace {

namespace volume = orientation::volume;

// Where a box starts, and its size, along z, y and x.
using Triple = std::array<Index, 3>;

// `slice_at` is called with the GIL. `latest` keeps its Tile, and so the pixels, alive.
volume::Volume volume_of(const py::function& slice_at, Triple start, Triple size, bool may_miss,
                         py::object& latest) {
  const auto slice = [&](Index z) {
    const py::gil_scoped_acquire held;
    latest = slice_at(z);
    return latest.cast<Tile>();
  };
  return {{start[0], size[0]}, {start[1], start[2], size[1], size[2]}, slice, may_miss};
}

Statistics volume_statistics(const py::function& slice_at, Triple size) {
  py::object latest;
  const volume::Volume whole = volume_of(slice_at, {}, size, true, latest);
  return without_gil([&] { return volume::measure_statistics(whole); });
}

// The three arrays are the same box of larger ones, which are contiguous.
void measure_volume(const py::function& slice_at, Triple start, Triple size, bool may_miss,
                    const Statistics& statistics, const volume::Options& options, int threads,
                    Triple first_cell, py::array_t<float> vector, py::array_t<float> coherence,
                    py::array_t<float> energy) {
  py::object latest;
  const volume::Volume box = volume_of(slice_at, start, size, may_miss, latest);
  constexpr Index kFloat = sizeof(float);
  const volume::Field field{
      {first_cell[0], energy.shape(0)},
      {first_cell[1], first_cell[2], energy.shape(1), energy.shape(2)},
      {vector.mutable_data(), coherence.mutable_data(), energy.mutable_data()},
      energy.strides(0) / kFloat,
      energy.strides(1) / kFloat};
  without_gil([&] { volume::measure(box, statistics, options, threads, field); });
}

}  // namespace

void bind_volume(py::module_& module) {
  py::class_<volume::Options>(module, "VolumeOptions")
      .def(py::init(
               [](int window, int levels, int step, std::optional<std::array<double, 3>> spacing) {
                 volume::Options options{window, levels, step};
                 if (spacing) options.reductions = orientation::reductions_of(*spacing);
                 return options;
               }),
           py::arg("window"), py::arg("levels"), py::arg("step"), py::arg("spacing"))
      .def("halo", &volume::halo);
  module.def("volume_statistics", &volume_statistics);
  module.def("measure_volume", &measure_volume);
}

}  // namespace edgefold::bindings
