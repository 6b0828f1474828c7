// The measures of cells, weighted quantiles and the local floor, against plain twins.
#include <Eigen/Dense>
#include <memory>

#include "edges/candidates/block_planes.hpp"
#include "edges/candidates/peaks.hpp"
#include "image/quantile.hpp"
#include "tests/check.hpp"
#include "tests/planes.hpp"

namespace edgefold::tests {
namespace {

using Cell = Eigen::ArrayXXd;

Cell filtered(const Cell& cell, const std::vector<double>& down,
              const std::vector<double>& across) {
  Cell sum = Cell::Zero(cell.rows() - down.size() + 1, cell.cols() - across.size() + 1);
  for (std::size_t y = 0; y < down.size(); ++y) {
    for (std::size_t x = 0; x < across.size(); ++x)
      sum += down[y] * across[x] * cell.block(y, x, sum.rows(), sum.cols());
  }
  return sum;
}

// What least squares leave, with the first `terms` of 1, x, y, xx, xy and yy.
Cell residual(const Cell& cell, int terms) {
  Eigen::MatrixXd basis(cell.size(), 6);
  for (Index i = 0; i < cell.size(); ++i) {
    const double y = i % cell.rows(), x = i / cell.rows();
    basis.row(i) << 1, x, y, x * x, x * y, y * y;
  }
  const Eigen::MatrixXd used = basis.leftCols(terms);
  const Eigen::VectorXd values = cell.reshaped();
  const Eigen::VectorXd left =
      values - used * (used.transpose() * used).ldlt().solve(used.transpose() * values);
  return left.reshaped(cell.rows(), cell.cols());
}

// The smaller first.
std::pair<double, double> eigenvalues(const Cell& x, const Cell& y) {
  const double xx = x.square().sum(), yy = y.square().sum();
  const double gap = std::hypot(xx - yy, 2 * (x * y).sum());
  return {(xx + yy - gap) / 2, (xx + yy + gap) / 2};
}

template <class Measure>
double median_of_windows(int count, Measure measure) {
  std::vector<double> values;
  for (int i = 0; i < count * count; ++i) values.push_back(measure(i / count * 3, i % count * 3));
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

void check_levels(const CellMeasures& found, const Cell& cell) {
  const double low = cell.minCoeff(), high = cell.maxCoeff();
  double dark =
      std::min(cell.rowwise().maxCoeff().minCoeff(), cell.colwise().maxCoeff().minCoeff());
  double bright =
      std::max(cell.rowwise().minCoeff().maxCoeff(), cell.colwise().minCoeff().maxCoeff());
  for (int i = 0; i < 64; ++i) {
    dark = std::min(dark, cell.block(i / 8 * 2, i % 8 * 2, 2, 2).maxCoeff());
    bright = std::max(bright, cell.block(i / 8 * 2, i % 8 * 2, 2, 2).minCoeff());
  }
  CHECK(found.lowest == low && found.span == high - low);
  CHECK(found.dark == dark && found.bright == bright);
  CHECK(found.ties == std::max((cell == low).count(), (cell == high).count()));
  CHECK_NEAR(found.mean, cell.mean(), 1e-4);
  CHECK_NEAR(found.inner_mean, cell.block(2, 2, 12, 12).mean(), 1e-4);
}

void check_bands(const CellMeasures& found, const Cell& cell) {
  const auto check = [](double value, double expected) {
    CHECK_NEAR(value, expected, 1e-3 * std::abs(expected) + 1e-8);
  };
  const Cell left = residual(cell, 3) / found.span;
  check(found.pixel, left.square().sum() / 253);
  check(found.third_moment, left.cube().mean());
  check(found.fourth_moment, left.square().square().mean());

  const auto [across, along] =
      eigenvalues(filtered(left, {1, 2, 1}, {-1, 0, 1}), filtered(left, {-1, 0, 1}, {1, 2, 1}));
  check(found.coherence, std::pow((along - across) / (along + across), 2));

  const Cell smooth = filtered(left, {1, 4, 6, 4, 1}, {1, 4, 6, 4, 1});
  const auto [least, most] =
      eigenvalues(filtered(smooth, {0, 1, 0}, {-1, 0, 1}), filtered(smooth, {-1, 0, 1}, {0, 1, 0}));
  check(found.gradient, (least + most) / 1.164e6);
  check(found.least_gradient, least / 4.43e5);

  const Cell bins =
      filtered(left, {1, 1, 1, 1}, {1, 1, 1, 1})(Eigen::seqN(0, 4, 4), Eigen::seqN(0, 4, 4));
  check(found.broad, residual(bins, 6).square().sum() / 160);

  const Cell x = filtered(left, {1, 1}, {-1, 1}), y = filtered(left, {-1, 1}, {1, 1});
  check(found.roughness, median_of_windows(5, [&](int top, int side) {
          return eigenvalues(x.block(top, side, 3, 3), y.block(top, side, 3, 3)).first / 19.12;
        }));
  const Cell detail = filtered(left, {1, -4, 6, -4, 1}, {1, -4, 6, -4, 1});
  check(found.grain, median_of_windows(4, [&](int top, int side) {
          return detail.block(top, side, 3, 3).square().sum() / 3.36e4;
        }));
  check(found.mean_grain, detail.square().mean() / 4900);
  check(found.coarser_grain, filtered(detail, {1, 1}, {1, 1}).square().mean() / 784);
}

}  // namespace

TEST_ON_EACH_ISA(cell_measures_match_their_twins) {
  std::mt19937 random(1);
  const auto group = std::make_unique<CellGroup>();
  for (const int channels : {1, 3, 4}) {
    for (const int count : {1, 7, CellGroup::kCells}) {
      group->channels = channels;
      for (float& value : group->values) value = 4 * std::round(9 * draw(random));
      for (int i = 0; i < count; ++i)
        group->values[i * CellGroup::kStride + channels * 37] = kMissing;
      std::vector<CellMeasures> measures(count);
      kernels<CellKernels>().measure(*group, count, {1, 0.25f, 0.5f}, measures.data());

      for (int i = 0; i < count; ++i) {
        const Note note(channels, " channels, cell ", i, " of ", count);
        Cell cell(kCellSide, kCellSide);
        for (int k = 0; k < kCellPixels; ++k) {
          const float* at = group->values + i * CellGroup::kStride + channels * (k == 37 ? 36 : k);
          cell(k / kCellSide, k % kCellSide) =
              channels == 1 ? at[0] : (at[0] + at[1]) / 4 + at[2] / 2;
        }
        CHECK(measures[i].missing == 1 && measures[i].least_difference == 4);
        check_levels(measures[i], cell);
        check_bands(measures[i], cell);
      }
    }
  }
}

TEST(each_band_of_a_cell_reads_the_variance_of_white_noise) {
  std::mt19937 random(2);
  Planes noise(640, 640, 1);
  for (double& value : noise.values) {
    for (int k = 0; k < 12; ++k) value += draw(random) / 2;
  }
  std::vector<Index> starts;
  for (Index start = 0; start < 640; start += kCellSide) starts.push_back(start);
  Sample sample;
  sample.add(noise.tile(), starts, starts, false);
  for (const auto band :
       {&CellMeasures::pixel, &CellMeasures::gradient, &CellMeasures::broad,
        &CellMeasures::least_gradient, &CellMeasures::roughness, &CellMeasures::grain,
        &CellMeasures::mean_grain, &CellMeasures::coarser_grain}) {
    double sum = 0;
    for (const SampledCell& cell : sample.cells)
      sum += std::pow(cell.unit * cell.planes[0].span, 2) * (cell.planes[0].*band);
    CHECK_NEAR(sum / sample.cells.size(), 1, 0.04);
  }
}

TEST(a_weighted_quantile_is_that_of_repeated_values) {
  std::mt19937 random(3);
  for (int size = 1; size < 60; ++size) {
    Eigen::ArrayXd values(size), weights(size);
    std::vector<double> repeated;
    for (int i = 0; i < size; ++i) {
      values[i] = random() % 20, weights[i] = i == 0 ? 1 : random() % 4;
      repeated.insert(repeated.end(), static_cast<std::size_t>(weights[i]), values[i]);
    }
    std::sort(repeated.begin(), repeated.end());
    for (const double share : {0.125, 0.5, 1.0}) {
      const auto rank = static_cast<std::size_t>(std::ceil(share * repeated.size())) - 1;
      CHECK(quantile(values, weights, share) == repeated[rank]);
    }
  }
}

TEST_ON_EACH_ISA(a_floor_is_a_share_of_the_range_around_its_node) {
  const auto nodes = std::make_unique<SurroundingNodes>();
  Thresholds thresholds;
  thresholds.surroundings.share_of_range = 0.5f, thresholds.surroundings.least_floor = 0.01f;
  for (const int channels : {1, 3}) {
    for (const Area area : {Area{0, 0, 64, 256}, Area{64, 256, 11, 45}, Area{4, 12, 60, 244}}) {
      const Note note(channels, " channels, from column ", area.left);
      const Planes image = stripes(75, 301, channels);
      const Tile tile = image.tile();
      BlockPlanes planes;
      Block block = planes.for_area(area, Octave(tile, 1), channels);
      planes.read(tile, {}, 1, {true, {}}, block);
      const Surroundings found = nodes->survey(block, thresholds, {}, 1).surroundings;
      CHECK(!found.noise_factors);

      for (int y = found.top; y < block.rows + 8; y += 8) {
        for (int x = found.left; x < block.columns + 8; x += 8) {
          double squared = 0;
          for (int k = 0; k < channels; ++k) {
            float low = 1e9f, high = -1e9f;
            for (int i = 0; i < 256; ++i) {
              const int row = y - 8 + i / 16, column = x - 8 + i % 16;
              if (row < -8 || row >= block.rows + 8) continue;
              const float value = block.pixels[k * Block::kPlane + row * Block::kStride + column];
              low = std::min(low, value), high = std::max(high, value);  // NaN loses both
            }
            squared += std::pow(std::max(high - low, 0.0f), 2);
          }
          const auto* const node =
              found.floors + (y - found.top) / 8 * Surroundings::kStride + (x - found.left) / 8;
          const double floor = std::max(0.5 * std::sqrt(squared), 0.01);
          if (y < block.rows) CHECK_NEAR(node->value, floor, 1e-5);
          if (y > found.top) CHECK_NEAR(node[-Surroundings::kStride].below, floor, 1e-5);
        }
      }
    }
  }
}

}  // namespace edgefold::tests
