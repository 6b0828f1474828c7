#include "manifold/find/feature.hpp"

#include <cmath>

namespace edgefold {
namespace {

using Eigen::Index;

constexpr double kChartSlack = 0.02;  // of a label's range, for a chart's own error
constexpr double kCellReach = 1.1;    // scaled coordinates are within 1 for the training patches

Charts with_norms(Charts charts, const Rows<double>& norms) {
  if (norms.size() == 0) return charts;
  const Index last = charts.parameters();
  charts.coefficients.conservativeResize(Eigen::NoChange, last + 1);
  charts.coefficients.col(last) = Eigen::Map<const Eigen::VectorXd>(norms.data(), norms.size());
  for (Eigen::VectorXd* each : {&charts.periods, &charts.starts})
    each->conservativeResize(last + 1), (*each)[last] = 0;
  return charts;
}

}  // namespace

Feature::Feature(const Manifold& trained, Rows<bool> window, const Rows<double>& norms,
                 Rows<double> bounds)
    : manifold_(trained.pca, trained.normalize, trained.lookup, with_norms(trained.charts, norms)),
      window_(std::move(window)),
      bounds_(std::move(bounds)),
      labels_(trained.charts.parameters()),
      centre_energies_(trained.pca.centres.cast<double>().rowwise().squaredNorm()),
      centre_coordinates_(trained.pca.cells(), trained.pca.components()),
      slopes_(Rows<double>::Zero(trained.pca.cells(), labels_)) {
  const LocalPca& pca = trained.pca;
  const Charts& charts = trained.charts;
  for (Index cell = 0; cell < pca.cells(); ++cell) {
    for (Index k = 0; k < pca.components(); ++k) {
      centre_coordinates_(cell, k) = pca.axes_of(cell).row(k).dot(pca.centres.row(cell));
      if (1 + k >= charts.terms()) continue;
      const auto linear = charts.coefficients.row(cell * charts.terms() + 1 + k);
      slopes_.row(cell) += (charts.scales(cell, k) * linear).cwiseAbs2();
    }
  }
  slopes_ = slopes_.cwiseSqrt();
}

Feature::Likeness Feature::settle(Projector& batch, int patch, double energy) const {
  const int cell = batch.cell[patch];
  const Index components = manifold_.pca.components();
  const auto coordinate = [&](Index k) -> float& {
    return batch.coordinates[k * kBatchPatches + patch];
  };
  const auto within_cell = [&](Index k, double value) {
    const double scaled = std::abs(value * manifold_.charts.scales(cell, k));
    return scaled > kCellReach ? value * kCellReach / scaled : value;
  };
  const double norm = batch.norm[patch], distance = batch.distance[patch] / norm;

  if (!manifold_.normalize) {
    double overshoot = 0;
    for (Index k = 0; k < components; ++k) {
      const double moved = within_cell(k, coordinate(k));
      overshoot += (moved - coordinate(k)) * (moved - coordinate(k));
      coordinate(k) = static_cast<float>(moved);
    }
    return {1, std::max(energy - distance * distance - overshoot, 0.0), std::sqrt(overshoot)};
  }

  // Noise takes its share of a unit norm, which would draw the coordinates toward the centre. With
  // the patch p, the centre m and the axes A, these are dot products of p and of m + A c.
  const auto centre = centre_coordinates_.row(cell);
  double from_centre = distance * distance;
  for (Index k = 0; k < components; ++k) from_centre += double{coordinate(k)} * coordinate(k);
  const double with_centre = (1 + centre_energies_[cell] - from_centre) / 2;
  double gain = 1, product = 0, overshoot = 0;
  for (const bool is_last : {false, true}) {
    double square = centre_energies_[cell];
    product = with_centre;
    for (Index k = 0; k < components; ++k) {
      const double along = coordinate(k) + centre[k], wanted = along / gain - centre[k],
                   c = within_cell(k, wanted);
      product += c * along, square += c * (c + 2 * centre[k]);
      if (is_last) coordinate(k) = static_cast<float>(c), overshoot += (wanted - c) * (wanted - c);
    }
    gain = product / square;
    if (!(gain > 0)) return {};
  }
  return {gain * norm, gain * product * norm * norm, gain * norm * std::sqrt(overshoot)};
}

double Feature::distance_beyond_range(const Projector& batch, int patch,
                                      const Likeness& likeness) const {
  double squares = 0;
  for (Index p = 0; p < bounds_.rows(); ++p) {
    const double range = bounds_(p, 1) - bounds_(p, 0), period = manifold_.charts.periods[p],
                 slope = slopes_(batch.cell[patch], p),
                 from_middle = batch.parameter(patch, p) - (bounds_(p, 0) + range / 2),
                 beyond = std::abs(period > 0 ? std::remainder(from_middle, period) : from_middle) -
                          (0.5 + kChartSlack) * range;
    if (beyond > 0 && slope > 0 && range > 0) squares += (beyond / slope) * (beyond / slope);
  }
  // The chart was read at the cell's rim, and what lay past that probably led farther out.
  const double distance = likeness.gain * std::sqrt(squares);
  return distance + std::min(distance, likeness.overshoot);
}

double Feature::amplitude(const Projector& batch, int patch, const Likeness& likeness) const {
  if (manifold_.charts.parameters() > labels_ && batch.parameter(patch, labels_) > 0)
    return std::sqrt(likeness.explained) / batch.parameter(patch, labels_);
  const Eigen::RowVectorXf fitted =
      shape(batch.cell[patch], batch.coordinates + patch, kBatchPatches);
  return likeness.gain * (fitted.maxCoeff() - fitted.minCoeff());
}

Eigen::RowVectorXf Feature::shape(int cell, const float* coordinates, Index stride) const {
  Eigen::RowVectorXf fitted = manifold_.pca.centres.row(cell);
  for (Index k = 0; k < manifold_.pca.components(); ++k)
    fitted += coordinates[k * stride] * manifold_.pca.axes_of(cell).row(k);
  return fitted;
}

}  // namespace edgefold
