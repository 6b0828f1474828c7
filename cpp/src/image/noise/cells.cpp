#include "image/noise/cells.hpp"

namespace edgefold::noise {
namespace {

// A cell is partly flat or clipped if this share of it has its extreme value, unless it spans so
// few steps that ties are natural.
constexpr Ramp kUnclipped{1.0 / 4, 1.0 / 16};
constexpr double kFewSteps = 10;
// A cell with no more than the noise of rounding, 0.29 steps, is synthetic or has been flattened.
// It counts only where there is little else.
constexpr Ramp kBeyondRounding = Ramp{0.32, 0.45}.squared();
constexpr double kRoundedWeight = 0.02;
constexpr double kFloatStep = 1e-5;  // of a cell's span: the step, where there is none

// Steps do not matter if all but a quarter of the cells have this much grain, which dithers them.
constexpr Ramp kUndithered = Ramp{0.5, 0.38}.squared();

// Noise is Gaussian. Its excess kurtosis less its squared skewness is 0 +- 0.4; for the two levels
// of an edge, a chessboard or text, that is -2 when sharp and about -1 when blurred.
constexpr Ramp kOneLevel{-1, -0.6};
// It has no direction: least_gradient over gradient.
constexpr Ramp kIsotropic{0.15, 0.35};
// It is not very smooth: gradient over roughness is 2 when demosaiced, and 7 when enlarged by
// three.
constexpr Ramp kRough = Ramp{12, 8}.squared();

}  // namespace

double typical_unit(const Sample& sample) {
  Values units(sample.cells.size());
  for (Index i = 0; i < units.size(); ++i) units[i] = sample.cells[i].unit;
  return quantile(units, Values::Ones(units.size()), 0.5);
}

Cells::Cells(const Sample& sample, int plane, double unit, double step) {
  const auto column = [&](auto measure) {
    Values values(sample.cells.size());
    for (Index i = 0; i < values.size(); ++i)
      values[i] = measure(sample.cells[i], sample.cells[i].planes[plane]);
    return values;
  };
  const auto of = [&](float CellMeasures::* member) {
    return column([&](auto&, const CellMeasures& cell) { return cell.*member; });
  };
  const auto level_of = [&](float CellMeasures::* member) -> Values {
    const auto stored = [&](auto& cell, auto& own) {
      return cell.offset + cell.unit * (own.*member);
    };
    return (column(stored) / unit).max(-1e50).min(1e50);
  };
  if (plane == 0) {
    level = level_of(&CellMeasures::mean);
    dark = level_of(&CellMeasures::dark), bright = level_of(&CellMeasures::bright);
  }
  const Values span = column([&](auto& cell, auto& own) { return cell.unit * own.span; }) / unit;
  const Values scale = span.max(1e-30).min(1e30).square();
  const double steps = std::min(step / unit, 1e30);

  pixel = scale * of(&CellMeasures::pixel);
  gradient = scale * of(&CellMeasures::gradient);
  broad = scale * of(&CellMeasures::broad);
  coherence = of(&CellMeasures::coherence);
  least_gradient = scale * of(&CellMeasures::least_gradient);
  // A fine grating passes for grain, but has no gradient along its lines.
  grain = (scale * of(&CellMeasures::grain)).min(4 * least_gradient);
  roughness = scale * of(&CellMeasures::roughness);
  rounding = steps * steps + kFloatStep * kFloatStep * scale;
  unclipped =
      (span > kFewSteps * steps)
          .select(kUnclipped(of(&CellMeasures::ties) / kCellPixels), (span > 0).cast<double>());
  usable = unclipped * kBeyondRounding(pixel / rounding).max(kRoundedWeight);

  const double undithered = kUndithered(quantile(grain / rounding, usable, 0.25));
  const Values softness = undithered * steps * steps + kFloatStep * kFloatStep * scale;
  soft_grain = grain + kSoftRoughness * softness;
  soft_roughness = roughness + kSoftRoughness * softness;
  soft_gradient = gradient + kSoftGradient * softness;

  const Values inverse = scale / (pixel + softness);
  shape = (of(&CellMeasures::fourth_moment) - 3 * of(&CellMeasures::pixel).square() -
           of(&CellMeasures::third_moment).square() * inverse) *
          inverse.square();
  purity = kOneLevel(shape) * kRough(gradient / soft_roughness) *
           kIsotropic(least_gradient / gradient.max(1e-300));
  noisy = usable * purity;
}

}  // namespace edgefold::noise
