#include "output/field_summary.hpp"

#include "image/row_reader.hpp"

namespace edgefold::output {
namespace {

constexpr double kPi = 3.14159265358979323846;

template <class Visit>
void for_each_vote(const Votes& votes, Visit visit) {
  for (Index i = 0; i < votes.size; ++i) {
    const double weight = votes.weights ? votes.weights[i] : 1;
    if (votes.chosen[i] && weight > 0 && std::isfinite(votes.angle[i])) {
      visit(votes.angle[i], weight);
    }
  }
}

// The values shown as black and as white. A few hot pixels do not darken the rest.
std::pair<float, float> display_range(RowReader& reader) {
  constexpr Index kSamples = 500, kClippedOneIn = 200;  // samples along a side
  const Index height = reader.octave().height, width = reader.octave().width;
  std::vector<float> row(width), sample;
  for (Index y = 0; y < height; y += 1 + height / kSamples) {
    reader.read(y, row.data());
    for (Index x = 0; x < width; x += 1 + width / kSamples) {
      if (!std::isnan(row[x])) sample.push_back(row[x]);
    }
  }
  if (sample.empty()) return {0, 1};
  const auto ranked = [&](std::size_t rank) {
    std::nth_element(sample.begin(), sample.begin() + rank, sample.end());
    return sample[rank];
  };
  for (const std::size_t clipped : {sample.size() / kClippedOneIn, std::size_t{0}}) {
    const float low = ranked(clipped), high = ranked(sample.size() - 1 - clipped);
    if (low < high) return {low, high};
  }
  return {sample[0] - 1, sample[0]};  // a flat image is white
}

// Into [0, 1], with NaN as 0.
float unit(float value) { return value > 0 ? std::min(value, 1.0f) : 0; }

}  // namespace

std::vector<double> angle_histogram(const Votes& votes, int bins) {
  std::vector<double> totals(bins);
  for_each_vote(votes, [&](double angle, double weight) {
    totals[static_cast<int>(std::clamp((angle / kPi + 0.5) * bins, 0.0, bins - 1.0))] += weight;
  });
  return totals;
}

Resultant resultant(const Votes& votes) {
  Resultant total;
  for_each_vote(votes, [&](double angle, double weight) {
    total.sum += std::polar(weight, 2 * angle), total.weight += weight, ++total.count;
  });
  return total;
}

void paint_field(const FieldPlanes& field, const Index* rows, const Index* columns,
                 const Tile& image, std::uint8_t* rgb) {
  const Statistics statistics = measure_statistics(image);
  RowReader reader(image, statistics);
  const auto [black, white] = display_range(reader);
  std::vector<float> luma(image.pixels.width);
  for (Index y = 0; y < image.pixels.height; ++y) {
    reader.read(y, luma.data());
    for (Index x = 0; x < image.pixels.width; ++x) {
      const Index block = rows[y] * field.width + columns[x];
      const float hue = 6 * (field.angle[block] / static_cast<float>(kPi) + 0.5f);
      const float saturation = std::isnan(hue) ? 0 : unit(field.coherence[block]);
      const float value = 255 * unit((luma[x] - black) / (white - black));
      for (const float pure :
           {std::abs(hue - 3) - 1, 2 - std::abs(hue - 2), 2 - std::abs(hue - 4)}) {
        *rgb++ = static_cast<std::uint8_t>(value * (1 - saturation * (1 - unit(pure))) + 0.5f);
      }
    }
  }
}

}  // namespace edgefold::output
