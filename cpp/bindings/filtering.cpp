#include <pybind11/eigen.h>

#include "bindings/bindings.hpp"
#include "filtering/denoise.hpp"
#include "filtering/reconstruction.hpp"
#include "filtering/smooth_along.hpp"
#include "manifold/scan.hpp"

namespace edgefold::bindings {
namespace {

using filtering::NoiseProfile;
using filtering::NoiseSample;

// The tile of a writable copy.
filtering::Result result_in(const Tile& copy) {
  return {const_cast<std::byte*>(copy.pixels.data), copy.pixels.type, image::grid_of(copy),
          copy.pixels.row_stride};
}

void bind_noise_profile(py::module_& module) {
  py::class_<NoiseSample>(module, "NoiseSample")
      .def(py::init())
      .def("add", &NoiseSample::add, py::call_guard<py::gil_scoped_release>())
      .def("merge", &NoiseSample::merge)
      .def("is_enough", &NoiseSample::is_enough)
      .def("statistics", &filtering::profile_of)
      .def(py::pickle(
          [](const NoiseSample& own) {
            return py::make_tuple(own.planes, own.channels[0], own.channels[1], own.channels[2],
                                  own.colours, own.may_turn);
          },
          [](const py::tuple& state) {
            const auto part = [&](int k) { return state[k].cast<Sample>(); };
            return NoiseSample{
                part(0), {part(1), part(2), part(3)}, state[4].cast<int>(), state[5].cast<bool>()};
          }));

  py::class_<NoiseProfile>(module, "NoiseProfile")
      .def_readonly("turned", &NoiseProfile::turned)
      .def_readonly("sigma", &NoiseProfile::sigma)
      .def("with_white_noise", &filtering::with_white_noise)
      .def(py::pickle(
          [](const NoiseProfile& own) {
            return py::make_tuple(own.statistics, own.turned, own.sigma, pack(own.spectra, 3),
                                  own.colours);
          },
          [](const py::tuple& state) {
            const auto spectra = unpack<filtering::Spectrum>(state[3]);
            return NoiseProfile{state[0].cast<std::vector<Statistics>>(),
                                state[1].cast<bool>(),
                                {spectra.at(0), spectra.at(1), spectra.at(2)},
                                state[2].cast<double>(),
                                state[4].cast<int>()};
          }));

  module.def("measure_profile", &filtering::measure_profile,
             py::call_guard<py::gil_scoped_release>());
}

}  // namespace

void bind_filtering(py::module_& module) {
  bind_noise_profile(module);
  module.attr("denoise_halo") = filtering::kDenoiseHalo;
  module.attr("filter_tile_step") = filtering::kTileStep;
  module.attr("fill_depth") = filtering::kFillDepth;
  module.attr("smoothing_lengths") =
      py::make_tuple(filtering::kShortestLength, filtering::kLongestLength);
  module.def("smoothing_halo", &filtering::smoothing_halo);

  module.def(
      "denoise", [](const Tile& image, const NoiseProfile& profile, const Array<float>& shrinkage,
                    const Array<float>& banks, int threads, const Tile& copy) {
        const filtering::Filters filters{shrinkage.data(), banks.data()};
        without_gil([&] { filtering::denoise(image, profile, filters, threads, result_in(copy)); });
      });
  module.def("reconstruct",
             [](const Tile& image, const NoiseProfile& profile, const Manifold& manifold,
                const Rows<bool>& window, int threads, const Tile& copy) {
               without_gil([&] {
                 filtering::reconstruct(image, profile, manifold.pca, window, manifold.normalize,
                                        threads, result_in(copy));
               });
             });
  module.def("smooth_along", [](const Tile& image, const Statistics& statistics, double length,
                                int threads, const Tile& copy) {
    without_gil(
        [&] { filtering::smooth_along(image, statistics, length, threads, result_in(copy)); });
  });
  module.def("scan", [](const Tile& image, const Manifold& manifold, const Rows<bool>& window,
                        int threads) {
    const Index height = image.pixels.height, width = image.pixels.width;
    Array<std::int32_t> cell({height, width});
    Array<float> coordinates({height, width, manifold.pca.components()});
    Array<float> distance({height, width});
    Array<float> parameters({manifold.charts.parameters(), height, width});
    const ScanPlanes planes{cell.mutable_data(), coordinates.mutable_data(),
                            distance.mutable_data(), parameters.mutable_data()};
    without_gil([&] { scan(image, manifold, window, threads, planes); });
    return py::make_tuple(cell, coordinates, distance, parameters);
  });
}

}  // namespace edgefold::bindings
