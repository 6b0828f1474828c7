// A black ground has no noise, so there are no quiet cells to read it from, and a median misses a
// small spot's. But Poisson's law is linear: however a cell's light is spread, its mean variance is
// its mean light times the value of a photon.
#include "image/noise/photons.hpp"

#include "image/noise/cells.hpp"

namespace edgefold::noise {
namespace {

// The ground is black if this share of the cells have so many pixels at the lowest value of all.
constexpr double kLeastGround = 0.1, kLeastTies = kCellPixels / 16;
// A cell agrees if its grain is white, and in proportion to its light, within these factors. A
// spot gives few independent pixels, so they are wide. This share of the cells must agree.
constexpr Ramp kWhite{3, 2}, kOnLine{3, 2};
constexpr double kLeastAgreement = 0.6;
// A photon is a step, or up to two if counts were scaled and rounded. Sharp detail seems far more.
constexpr double kMostSteps = 2.5;
constexpr double kDarkest = 0.25;  // photons; less light counts as this much
constexpr double kLongTail = 1.2;  // of the sigma: a Gaussian's thresholds let photons through

}  // namespace

std::optional<NoiseModel> photons_on_black(const Sample& sample, double step) {
  if (sample.cells.empty() || !(step > 0)) return {};
  const auto column = [&](auto measure) {
    Values values(sample.cells.size());
    for (Index i = 0; i < values.size(); ++i) values[i] = measure(sample.cells[i]);
    return values;
  };
  const auto level = [&](float CellMeasures::* member) {
    return column([&](auto& cell) { return cell.offset + cell.unit * (cell.planes[0].*member); });
  };
  // From here on in steps.
  const auto variance = [&](float CellMeasures::* member, int plane) {
    return column([&](auto& cell) {
      const CellMeasures& own = cell.planes[plane];
      return std::pow(std::min(cell.unit * own.span / step, 1e30), 2) * (own.*member);
    });
  };
  const Values lowest = level(&CellMeasures::lowest),
               ties = column([](auto& cell) { return cell.planes[0].ties; });
  const double black = lowest.minCoeff();
  const Values ground = ((lowest < black + step / 8) && (ties >= kLeastTies)).cast<double>();
  if (ground.mean() < kLeastGround) return {};

  const Values light = ((level(&CellMeasures::inner_mean) - black) / step).max(1e-9).min(1e30),
               weights = light.min(1.0);
  const auto per_light = [&](int plane) {
    return quantile(variance(&CellMeasures::mean_grain, plane) / light, weights, 0.5);
  };
  const double photon = per_light(0);
  if (!(photon > 0 && photon < kMostSteps)) return {};
  const Values grain = variance(&CellMeasures::mean_grain, 0).max(1e-30),
               ratio = grain / (photon * light);
  // A drawn shape has a flat top.
  const Values peaked = column([](auto& cell) {
    const CellMeasures& own = cell.planes[0];
    return own.bright - own.lowest < 0.999f * own.span;
  });
  const Values agrees = peaked * kOnLine(ratio.max(1 / ratio)) *
                        kWhite(variance(&CellMeasures::coarser_grain, 0) / grain);
  if (std::min(mean(agrees, weights), mean(agrees, weights * ground)) < kLeastAgreement) return {};
  // Even noise that was clipped at black looks the same, but for the brightest cells.
  if (quantile(ratio, light.square(), 0.5) < 1 / kOnLine.none) return {};

  NoiseModel model;
  const double darkest = kDarkest * photon;
  model.growth = 1 / (darkest * step), model.quiet_level = black + darkest * step;
  model.typical = std::exp((light / darkest).max(1.0).log().mean() / 2);
  for (int plane = 0; plane < 3; ++plane) {
    const double sigma = kLongTail * step * std::sqrt(per_light(plane) * darkest);
    model.planes[plane] = {sigma, sigma, sigma, sigma};
  }
  return model;
}

}  // namespace edgefold::noise
