#include "output/field_summary.hpp"

#include "bindings/bindings.hpp"
#include "simd/dispatch.hpp"

namespace edgefold::bindings {
namespace {

using Plane = const Array<float>&;

// Voters, and the arrays that they point into.
struct Ballot {
  Ballot(Plane coherence, Plane energy, const std::optional<Array<std::uint8_t>>& support,
         const std::optional<Array<float>>& weights, const std::array<float, 256>& least_coherence,
         float least_energy, float full_strength)
      : arrays(py::make_tuple(coherence, energy, support, weights)),
        voters{{{}, least_energy, full_strength},
               {coherence.data(), energy.data(), support ? support->data() : nullptr,
                weights ? weights->data() : nullptr},
               coherence.size()} {
    std::copy(least_coherence.begin(), least_coherence.end(), voters.franchise.least_coherence);
  }

  py::tuple arrays;
  output::Voters voters;
};

using Sums = std::array<double, 5>;

Sums sums_of(const output::Resultant& total) {
  return {total.cosine, total.sine, total.votes, total.counted, total.all};
}

py::object cast_votes(const Ballot& ballot) {
  Array<float> votes(ballot.voters.size + kMaxLanes);
  float* to = votes.mutable_data();
  without_gil([&] { ballot.voters.cast(0, ballot.voters.size, to); });
  return votes[py::slice(0, ballot.voters.size, 1)];
}

Array<double> histogram_of(const Ballot& ballot, Plane angle, int bins) {
  const auto count = [&] { return angle_histogram(ballot.voters, angle.data(), bins); };
  return Array<double>(bins, without_gil(count).data());
}

Sums resultant_of(const Ballot& ballot, Plane angle) {
  return sums_of(without_gil([&] { return resultant(ballot.voters, angle.data()); }));
}

py::tuple resultants_of(const Ballot& ballot, Plane angle, int step, const Tile& labels) {
  const auto totals = without_gil(
      [&] { return resultants_by_label(ballot.voters, angle.data(), step, labels.pixels); });
  const auto count = static_cast<Index>(totals.size());
  Array<std::int64_t> found(count);
  Array<double> sums({count, Index{std::tuple_size_v<Sums>}});
  Index row = 0;
  for (const auto& [label, total] : totals) {
    const Sums own = sums_of(total);
    std::copy(own.begin(), own.end(), sums.mutable_data(row));
    found.mutable_at(row++) = label;
  }
  return py::make_tuple(found, sums);
}

py::tuple scatter_of(const Ballot& ballot, Plane vectors) {
  const auto total = without_gil([&] { return scatter(ballot.voters, vectors.data()); });
  return py::make_tuple(total.matrix, total.counted);
}

Array<std::uint8_t> paint_field(Plane angle, Plane coherence, int step, const Tile& image) {
  Array<std::uint8_t> rgb({image.pixels.height, image.pixels.width, Index{3}});
  std::uint8_t* to = rgb.mutable_data();
  without_gil([&] { output::paint_field(angle.data(), coherence.data(), step, image, to); });
  return rgb;
}

}  // namespace

void bind_field_summary(py::module_& module) {
  py::class_<Ballot>(module, "Ballot")
      .def(py::init<Plane, Plane, const std::optional<Array<std::uint8_t>>&,
                    const std::optional<Array<float>>&, const std::array<float, 256>&, float,
                    float>())
      .def("votes", &cast_votes)
      .def("histogram", &histogram_of)
      .def("resultant", &resultant_of)
      .def("resultants_by_label", &resultants_of)
      .def("scatter", &scatter_of);
  module.def("paint_field", &paint_field);
}

}  // namespace edgefold::bindings
