// Noise is what all cells share. Edges, patterns and texture only add to it, so it is read from the
// quiet cells, and more is believed only as far as many cells look like noise and agree.
//
// Cells are weighed and never simply chosen, so that the model moves smoothly as the image does.
#include "image/noise.hpp"

#include "image/quantile.hpp"

namespace edgefold {
namespace {

using Values = Eigen::ArrayXd;  // one for each cell
using Grid = Eigen::ArrayXXd;   // one for each node of the lattice

// A weight that is 0 at `none` and 1 at `full`, and stays so beyond them.
struct Ramp {
  double none, full;

  double operator()(double x) const { return std::clamp((x - none) / (full - none), 0.0, 1.0); }
  template <class Array>
  auto operator()(const Eigen::ArrayBase<Array>& x) const {
    return ((x - none) * (1 / (full - none))).max(0.0).min(1.0);
  }
  // The same ramp, for variances where this is for sigmas.
  constexpr Ramp squared() const { return {none * none, full * full}; }
};

// --- What one cell is worth ---

// A cell is partly flat or clipped if this share of it has its extreme value, unless it spans so
// few steps that ties are natural.
constexpr Ramp kUnclipped{1.0 / 4, 1.0 / 16};
constexpr double kFewSteps = 10;
// A cell with no more than the noise of rounding, 0.29 steps, is synthetic or has been flattened.
// It counts only where there is little else.
constexpr Ramp kBeyondRounding = Ramp{0.32, 0.45}.squared();
constexpr double kRoundedWeight = 0.02;
constexpr double kFloatStep = 1e-5;  // of a cell's span: the step, where there is none

// Heavy compression leaves some cells flat and others a few steps deep. So that those are alike,
// cells are compared with so many squared steps added.
constexpr double kSoftRoughness = 0.5, kSoftGradient = 3;

// Noise is Gaussian. Its excess kurtosis less its squared skewness is 0 +- 0.4; for the two levels
// of an edge, a chessboard or text, that is -2 when sharp and about -1 when blurred.
constexpr Ramp kOneLevel{-1, -0.6};
// It has no direction: least_gradient over gradient.
constexpr Ramp kIsotropic{0.15, 0.35};
// It is not very smooth: gradient over roughness is 2 when demosaiced, and 7 when enlarged by
// three.
constexpr Ramp kRough = Ramp{12, 8}.squared();

// --- Agreement between cells ---

// Over the mean of the quietest 15%. Among cells of pure noise, roughness scatters by 7 to 20% and
// gradient by 14 to 25%.
constexpr double kQuietestShare = 0.15;
constexpr Ramp kQuiet = Ramp{1.75, 1.35}.squared(), kQuietGradient = Ramp{2.1, 1.55}.squared();
constexpr double kFinestBias = 0.91;  // what keeping to the quiet ones does to the mean grain
// An edge at a cell's rim escapes the gradient, but not the broad band: that over the mean
// gradient.
constexpr Ramp kClearRim{8, 4};

// The noise's correlation is believed if this share of the quiet cells look like noise and agree.
// Otherwise the scene leaves no room to see it, and roughness stands in for the other bands, up to
// so many times the grain: a fine pattern has more.
constexpr Ramp kBelieved{0.15, 0.5};
constexpr double kMostOverGrain = 4;
// Of the quiet cells that look like noise, 90% agree if it is noise, and 40 to 80% if it is
// texture. Only the blotches of compression are as uneven, and they reach this many steps.
constexpr Ramp kEven{0.45, 0.85};
constexpr double kDeepestBlotch = 5;

// The spectrum of noise is flat at low frequencies, where a scene's rises. In variance, broad over
// gradient is this for texture. For noise it is up to this, and 1 more if it is this smooth.
constexpr double kTextureTilt = 2.5, kNoiseTilt = 1.1, kSmoothNoise = 75;

// A cell agrees with a line of growth within this factor. It has a say if the line multiplies its
// variance by this much. This share must agree, of those and three more.
constexpr Ramp kOnLine = Ramp{1.4, 1.2}.squared(), kHasSay{1.2, 2}, kLineBelieved{0.5, 0.7};

// A noisier region is a union of squares of this many cells a side, in which this share look like
// noise, and the logarithm of their roughness scatters no more than this.
constexpr int kRegionSide = 4;
constexpr Ramp kRegionFilled{0.4, 0.6}, kRegionEven = Ramp{0.24, 0.17}.squared();
// Texture has more in the broad band than in the gradient's, and noise has not.
constexpr Ramp kRegionFlat = Ramp{1.3, 1.15}.squared();
// Its cells are rougher than the quiet ones by more than chance, and nearly all of them are.
constexpr Ramp kLouder = Ramp{1.05, 1.2}.squared(), kRegionLouder{0.7, 0.9};
// A patch of skin or gravel can pass all that. So such squares must be this share of the image, and
// this share of all the louder ones.
constexpr Ramp kRegionLarge{0.06, 0.14}, kRegionsAgree{0.45, 0.7};

double mean(const Values& values, const Values& weights) {
  const double total = weights.sum();
  return total > 0 ? (values * weights).sum() / total : 0;
}

// Geometrically, from `first` at a share of 0 to `second` at 1.
double between(double first, double second, double share) {
  return first * std::pow(second / first, share);
}

// One plane's cells, in a unit that keeps their variances finite.
struct Cells {
  Values level, grain, roughness, pixel, gradient, broad;
  Values rounding;  // the square of the step
  Values soft_roughness, soft_gradient;
  Values usable;  // a weight
  Values purity;  // from 0 to 1, if it looks like noise and nothing else
  Values noisy;   // both

  Cells(const Sample& sample, int plane, double unit, double step) {
    const auto column = [&](auto measure) {
      Values values(sample.cells.size());
      for (Index i = 0; i < values.size(); ++i)
        values[i] = measure(sample.cells[i], sample.cells[i].planes[plane]);
      return values;
    };
    const auto of = [&](float CellMeasures::* member) {
      return column([&](auto&, const CellMeasures& cell) { return cell.*member; });
    };
    level =
        column([&](auto& cell, auto& own) { return cell.offset + cell.unit * own.mean; }) / unit;
    level = level.max(-1e50).min(1e50);
    const Values span = column([&](auto& cell, auto& own) { return cell.unit * own.span; }) / unit;
    const Values scale = span.max(1e-30).min(1e30).square();
    const double steps = std::min(step / unit, 1e30);

    pixel = scale * of(&CellMeasures::pixel);
    gradient = scale * of(&CellMeasures::gradient);
    broad = scale * of(&CellMeasures::broad);
    const Values least_gradient = scale * of(&CellMeasures::least_gradient);
    // A fine grating passes for grain, but has no gradient along its lines.
    grain = (scale * of(&CellMeasures::grain)).min(4 * least_gradient);
    roughness = scale * of(&CellMeasures::roughness);
    rounding = steps * steps + kFloatStep * kFloatStep * scale;
    soft_roughness = roughness + kSoftRoughness * rounding;
    soft_gradient = gradient + kSoftGradient * rounding;

    usable =
        (span > kFewSteps * steps)
            .select(kUnclipped(of(&CellMeasures::ties) / kCellPixels), (span > 0).cast<double>());
    usable *= kBeyondRounding(pixel / rounding).max(kRoundedWeight);

    const Values inverse = scale / (pixel + rounding);
    const Values shape = (of(&CellMeasures::fourth_moment) - 3 * of(&CellMeasures::pixel).square() -
                          of(&CellMeasures::third_moment).square() * inverse) *
                         inverse.square();
    purity = kOneLevel(shape) * kRough(gradient / soft_roughness) *
             kIsotropic(least_gradient / gradient.max(1e-300));
    noisy = usable * purity;
  }
};

// The weights of those among the cells whose variance is near the least.
Values quiet_among(const Values& variances, const Values& weights, Ramp near) {
  const double limit = quantile(variances, weights, kQuietestShare);
  const double least = limit - mean((limit - variances).max(0.0), weights) / kQuietestShare;
  return least > 0 ? Values(weights * near(variances * (1 / least))) : weights;
}

// Photon noise has a variance that is linear in brightness. The line starts from the quiet cells.
struct Growth {
  double slope = 0, quiet_level;

  explicit Growth(const Cells& cells) {
    const Values quiet = quiet_among(cells.soft_roughness, cells.usable, kQuiet);
    quiet_level = mean(cells.level, quiet);
    if (!(quiet.sum() > 0)) return;
    const Values ratio = cells.soft_roughness / mean(cells.soft_roughness, quiet),
                 rise = cells.level - quiet_level;
    const auto agreeing = [&](const Values& line) -> Values {
      return cells.noisy * kOnLine(ratio.max(line) / ratio.min(line));
    };
    slope = quantile((ratio - 1) / rise, cells.noisy * rise.abs(), 0.5);
    for (int round = 0; round < 2; ++round) {
      const Values line = factors(cells), weights = agreeing(line) * rise / line.square();
      const double leverage = (weights * rise).sum();
      slope = leverage > 0 ? (weights * (ratio - 1)).sum() / leverage : 0;
    }
    const Values line = factors(cells), say = kHasSay(line);
    slope *= kLineBelieved((agreeing(line) * say).sum() / ((cells.usable * say).sum() + 3));
  }

  Values factors(const Cells& cells) const {
    return (1 + slope * (cells.level - quiet_level)).max(1.0).min(1e30);
  }
};

// The noise where it is least, as variances. `shrink` undoes each cell's growth.
struct Least {
  NoiseBands bands;
  double soft_roughness = 0;

  Least(const Cells& cells, const Values& shrink) {
    const auto mean_of = [&](const Values& variances, const Values& weights) {
      return mean(variances * shrink, weights);
    };
    const Values quiet = quiet_among(cells.soft_roughness * shrink, cells.usable, kQuiet);
    if (!(quiet.sum() > 0)) return;
    soft_roughness = mean_of(cells.soft_roughness, quiet);
    const double step = mean_of(cells.rounding, quiet), rounding = step / 12;
    const Values finest =
        quiet_among((cells.grain + kSoftRoughness * cells.rounding) * shrink, cells.usable, kQuiet);
    const double roughness = std::max(mean_of(cells.roughness, quiet), rounding),
                 white =
                     std::clamp(mean_of(cells.grain, finest) / kFinestBias, rounding, roughness),
                 fallback = std::min(roughness, kMostOverGrain * kMostOverGrain * white);
    bands = {white, fallback, fallback, fallback};

    const Values candidates = quiet * cells.purity;
    if (!(candidates.sum() > 0)) return;
    Values pure = quiet_among(cells.soft_gradient * shrink, candidates, kQuietGradient);
    pure *= kClearRim(cells.broad * shrink / mean_of(cells.soft_gradient, pure));
    double gradient = mean_of(cells.gradient, pure), broad = mean_of(cells.broad, pure);

    // Faint texture passes for noise, but tilts the spectrum, by which it is taken out again.
    const double tilt = kNoiseTilt + gradient / roughness / kSmoothNoise;
    gradient -= std::clamp((broad - tilt * gradient - step) / (kTextureTilt - 1), 0.0,
                           std::max(gradient - roughness, 0.0));
    broad = std::min(broad, tilt * gradient + step);

    const double even = kEven(pure.sum() / candidates.sum()),
                 belief = kBelieved(pure.sum() / quiet.sum()),
                 blotches = std::max(kDeepestBlotch * kDeepestBlotch * step, fallback);
    const auto believed = [&](double variance) {
      variance = std::max(variance, rounding);
      return between(fallback, between(std::min(variance, blotches), variance, even), belief);
    };
    bands = {white, believed(mean_of(cells.pixel, pure)), believed(gradient), believed(broad)};
  }
};

// The sums over each square that lies within the grid.
Grid square_sums(const Grid& grid) {
  const Index rows = grid.rows() - kRegionSide + 1, columns = grid.cols() - kRegionSide + 1;
  Grid down = grid.topRows(rows);
  for (int k = 1; k < kRegionSide; ++k) down += grid.middleRows(k, rows);
  Grid sums = down.leftCols(columns);
  for (int k = 1; k < kRegionSide; ++k) sums += down.middleCols(k, columns);
  return sums;
}

Grid padded(const Grid& grid, Index margin) {
  Grid wider = Grid::Zero(grid.rows() + 2 * margin, grid.cols() + 2 * margin);
  wider.block(margin, margin, grid.rows(), grid.cols()) = grid;
  return wider;
}

// Finds the regions that are noisier than the rest.
class Regions {
 public:
  Regions(const Sample& sample, const Lattice& lattice)
      : rows_(lattice.tops.size()), columns_(lattice.lefts.size()) {
    Index row = 0, column = 0;
    for (const SampledCell& cell : sample.cells) {
      while (lattice.tops[row] < cell.top) ++row, column = 0;
      while (lattice.lefts[column] < cell.left) ++column;
      nodes_.push_back(row + column * rows_);
    }
  }

  // For each node, the logarithm of its variance over the least. Empty if that is 0 everywhere.
  Grid rises(const Cells& cells, const Values& shrink, const Least& least) const {
    // A lattice that is mostly empty may be a huge one.
    if (std::min(rows_, columns_) < kRegionSide || rows_ * columns_ > 16 * shrink.size()) return {};
    const Values louder = kLouder(cells.soft_roughness * shrink / least.soft_roughness);
    if (kRegionLarge(mean(louder, cells.usable)) == 0) return {};  // which only saves time
    const Grid weight = square_sums(on_grid(cells.noisy)), inverse = 1 / weight.max(1e-9);
    const auto means = [&](const Values& values) -> Grid {
      return square_sums(on_grid(cells.noisy * values)) * inverse;
    };
    const Values roughness = (cells.soft_roughness * shrink).log() / 2;
    const Grid gradient = means(cells.gradient * shrink).max(1e-300);
    const Grid loud =
        kRegionFilled(weight / (kRegionSide * kRegionSide)) * kRegionLouder(means(louder));
    const Grid belief = loud * kRegionEven(means(roughness.square()) - means(roughness).square()) *
                        kRegionFlat(means(cells.broad * shrink) / gradient);
    const double large = kRegionLarge(belief.sum() / cells.usable.sum()) *
                         kRegionsAgree(belief.sum() / (loud.sum() + 1));
    if (large == 0) return {};

    // A node takes the mean of the squares that hold it. The region ends somewhere before the next.
    const auto around = [](const Grid& squares) {
      return square_sums(padded(squares, kRegionSide - 1));
    };
    const Grid inner =
        padded(large * around(belief * (gradient / least.bands.gradient).max(1.0).log()) /
                   around(belief).max(1.0),
               1);
    Grid rises = Grid::Zero(rows_, columns_);
    for (int k = 0; k < 9; ++k) rises = rises.max(inner.block(k / 3, k % 3, rows_, columns_));
    return rises;
  }

  Values at_cells(const Grid& grid) const { return grid.reshaped()(nodes_); }

 private:
  Grid on_grid(const Values& values) const {
    Grid grid = Grid::Zero(rows_, columns_);
    grid.reshaped()(nodes_) = values;
    return grid;
  }

  Index rows_, columns_;
  std::vector<Index> nodes_;  // of each cell
};

NoiseMap map_of(const Grid& rises, const Lattice& lattice) {
  const auto first = [&](const std::vector<Index>& starts) {
    const Index middle = starts.size() / 2;
    return starts[middle] - middle * lattice.pitch + (kCellSide - 1) / 2.0;
  };
  NoiseMap map{{},
               rises.rows(),
               rises.cols(),
               first(lattice.tops),
               first(lattice.lefts),
               static_cast<double>(lattice.pitch)};
  for (const double rise : rises.reshaped<Eigen::RowMajor>())
    map.factors.push_back(static_cast<float>(std::min(std::exp(rise / 2), 1e12)));
  return map;
}

}  // namespace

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
  if (sample.cells.empty()) return {};
  Values units(sample.cells.size());
  for (Index i = 0; i < units.size(); ++i) units[i] = sample.cells[i].unit;
  const double unit = quantile(units, Values::Ones(units.size()), 0.5);

  const Cells cells(sample, 0, unit, step);
  const Growth growth(cells);
  const Values shrink = 1 / growth.factors(cells);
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

  double typical = growth.slope == 0 ? 0 : -mean(shrink.log(), cells.usable);
  const Regions regions(sample, lattice);
  if (const Grid rises = regions.rises(cells, shrink, least); rises.size() > 0) {
    model.map = map_of(rises, lattice);
    typical += mean(regions.at_cells(rises), cells.usable);
  }
  model.typical = std::exp(typical / 2);
  return model;
}

}  // namespace edgefold
