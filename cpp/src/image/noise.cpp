// Noise is what all cells share. Edges, patterns and texture only add to it, so it is read from the
// quiet cells, and more is believed only as far as many cells look like noise and agree.
#include "image/noise.hpp"

#include "image/noise/growth.hpp"
#include "image/noise/regions.hpp"

namespace edgefold {

float NoiseMap::at(double y, double x) const {
  const auto split = [&](double place, Index count) {
    place = std::clamp(place / pitch, 0.0, count - 1.0);
    const Index node = std::min(static_cast<Index>(place), count - 2);
    return std::pair(node, static_cast<float>(place - node));
  };
  const auto [row, down] = split(y - top, rows);
  const auto [column, across] = split(x - left, columns);
  const float *const upper = &factors[row * columns + column], *const lower = upper + columns;
  return (1 - down) * (upper[0] + across * (upper[1] - upper[0])) +
         down * (lower[0] + across * (lower[1] - lower[0]));
}

NoiseModel fit_noise(const Sample& sample, const Lattice& lattice, double step) {
  using namespace noise;
  if (sample.cells.empty()) return {};
  const double unit = typical_unit(sample);

  const Cells cells(sample, 0, unit, step);
  const Growth growth(cells);
  const Values shrink = 1 / growth.factors(cells.level);
  NoiseModel model;
  model.growth = growth.slope / unit, model.quiet_level = growth.quiet_level * unit;
  model.evidence = cells.noisy.mean();
  const Least least(cells, shrink);
  for (int plane = 0; plane < 3; ++plane) {
    const auto varies = [&](const SampledCell& cell) { return cell.planes[plane].span > 0; };
    if (std::none_of(sample.cells.begin(), sample.cells.end(), varies)) continue;
    const NoiseBands bands =
        plane == 0 ? least.bands : Least({sample, plane, unit, step}, shrink).bands;
    model.planes[plane] = {unit * std::sqrt(bands.finest), unit * std::sqrt(bands.pixel),
                           unit * std::sqrt(bands.gradient), unit * std::sqrt(bands.broad)};
  }
  if (least.soft_roughness == 0) return model;
  model.independence = least.independence;

  Regions regions = find_regions(sample, lattice, cells, shrink, least);
  model.map = std::move(regions.map);
  const double mean_growth = growth.slope == 0 ? 0 : -mean(shrink.log(), cells.usable);
  model.typical = std::exp((mean_growth + regions.mean_rise) / 2);
  return model;
}

}  // namespace edgefold
