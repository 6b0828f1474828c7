#include "image/noise/regions.hpp"

#include "image/noise/nodes.hpp"

namespace edgefold::noise {
namespace {

// A noisier region is a union of squares of this many cells a side, in which this share look like
// noise, and the logarithm of their roughness scatters no more than this.
constexpr int kRegionSide = kSquareSide;
constexpr Ramp kRegionFilled{0.4, 0.6}, kRegionEven = Ramp{0.24, 0.17}.squared();
// Texture has more in the broad band than in the gradient's, and noise has not.
constexpr Ramp kRegionFlat = Ramp{1.3, 1.15}.squared();
constexpr double kHarmonicGradient = 0.92, kHarmonicBroad = 0.8;  // over the mean, in white noise
// Most of its cells are rougher than the quiet ones by more than chance.
constexpr Ramp kLouder = Ramp{1.05, 1.2}.squared(), kMostlyLouder{0.4, 0.7};
// A patch of skin or gravel can pass all that. So such squares must be this share of the image, and
// this share of those that straddle no boundary.
constexpr Ramp kAllLouder{0.7, 0.9};
constexpr Ramp kRegionLarge{0.04, 0.08}, kRegionsAgree{0.4, 0.6};

// The variance in each square, from the differences of neighbours, which a trend hardly raises.
Grid scatter(const Grid& values, const Grid& weights) {
  Grid sums = Grid::Zero(values.rows() - kRegionSide + 1, values.cols() - kRegionSide + 1),
       total = sums;
  for (const int down : {0, 1}) {
    const Index rows = values.rows() - down, columns = values.cols() - 1 + down;
    const Grid pairs =
        weights.topLeftCorner(rows, columns) * weights.bottomRightCorner(rows, columns);
    const Grid change =
        values.topLeftCorner(rows, columns) - values.bottomRightCorner(rows, columns);
    sums += square_sums(pairs * change.square(), kRegionSide - down, kRegionSide - 1 + down);
    total += square_sums(pairs, kRegionSide - down, kRegionSide - 1 + down);
  }
  return sums / (2 * total).max(1e-9);
}

// For each node, the logarithm of its variance over the least. Empty if that is 0 everywhere.
Grid rises_at(const Nodes& nodes, const Cells& cells, const Values& shrink, const Least& least) {
  const Values louder = kLouder(cells.soft_roughness * shrink / least.soft_roughness);
  if (kRegionLarge(mean(louder, cells.usable)) == 0) return {};  // which only saves time

  const Grid weight = square_sums(nodes.spread(cells.noisy)), inverse = 1 / weight.max(1e-9);
  const auto means = [&](const Values& values) -> Grid {
    return square_sums(nodes.spread(cells.noisy * values)) * inverse;
  };
  const Values roughness = (cells.soft_roughness * shrink).log() / 2;
  // Harmonic means ignore the few cells that hold the tip of an edge.
  const auto harmonic = [&](const Values& values) -> Grid {
    return 1 / means(1 / (values * shrink + least.bands.gradient / 100)).max(1e-300);
  };
  const Grid gradient = harmonic(cells.gradient) * (1 / kHarmonicGradient),
             broad = harmonic(cells.broad) * (1 / kHarmonicBroad);

  const Grid filled = kRegionFilled(weight / (kRegionSide * kRegionSide)), loud = means(louder);
  const Grid even = kRegionEven(scatter(nodes.spread(roughness), nodes.spread(cells.noisy))) *
                    kRegionFlat(broad / gradient);
  const Grid belief = filled * even * kMostlyLouder(loud), within = filled * kAllLouder(loud);
  const double large = kRegionLarge(belief.sum() / cells.usable.sum()) *
                       kRegionsAgree((within * even).sum() / (within.sum() + 1));
  if (large == 0) return {};

  // A node takes the mean of the squares that hold it. The region ends somewhere before the next.
  const auto around = [](const Grid& squares) {
    return square_sums(padded(squares, kRegionSide - 1));
  };
  const Grid inner =
      padded(large * around(belief * (gradient / least.bands.gradient).max(1.0).log()) /
                 around(belief).max(1.0),
             1);
  Grid rises = Grid::Zero(nodes.rows, nodes.columns);
  for (int k = 0; k < 9; ++k)
    rises = rises.max(inner.block(k / 3, k % 3, nodes.rows, nodes.columns));
  return rises;
}

}  // namespace

Regions find_regions(const Sample& sample, const Lattice& lattice, const Cells& cells,
                     const Values& shrink, const Least& least) {
  const Nodes nodes(sample, lattice);
  if (!nodes.can_be_mapped()) return {};
  const Grid rises = rises_at(nodes, cells, shrink, least);
  if (rises.size() == 0) return {};
  return {map_of(rises, lattice), mean(rises.reshaped()(nodes.of_cells), cells.usable)};
}

}  // namespace edgefold::noise
