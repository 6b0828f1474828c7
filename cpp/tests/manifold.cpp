// The matrix product, and the general projection with its charts.
#include "manifold/manifold.hpp"

#include "manifold/matrix_kernels.hpp"
#include "tests/check.hpp"
#include "tests/patches.hpp"

namespace edgefold::tests {
namespace {

constexpr int kCells = 7, kComponents = 3, kTerms = 12, kParameters = 9;

struct Projected {
  int cell = -1;
  Patch coordinates = Patch(kComponents, kMissing);
  double distance = kMissing, norm = 1;
};

Projected project(Patch patch, const Manifold& manifold, const std::vector<int>& cells) {
  Projected best;
  if (manifold.normalize) remove_mean(patch), best.norm = std::sqrt(energy_of(patch));
  double least = INFINITY;
  for (const int cell : cells) {
    Patch left = patch, coordinates;
    add_to(left, -best.norm, &manifold.pca.centres(cell, 0));
    const double from_centre = energy_of(left);
    for (int k = 0; k < kComponents; ++k) {
      const float* const axis = &manifold.pca.axes(cell * kComponents + k, 0);
      const double along = dot(left, axis);
      add_to(left, -along, axis);
      coordinates.push_back(along / best.norm);
    }
    const double error = manifold.lookup == Lookup::least_error ? energy_of(left) : from_centre;
    if (error < least)
      least = error, best = {cell, coordinates, std::sqrt(energy_of(left)), best.norm};
  }
  return best;
}

double read_chart(const Charts& charts, const Projected& found, int parameter) {
  if (found.cell < 0) return kMissing;
  const auto scaled = [&](int k) {
    return std::clamp(found.coordinates[k] * charts.scales(found.cell, k), -1.5, 1.5);
  };
  const double a = scaled(0), b = scaled(1), c = scaled(2);
  const double terms[kTerms] = {1,     a,     b,     c,     a * a,     a * b,
                                b * b, a * c, b * c, c * c, a * a * a, a * a * b};
  double value = 0;
  for (int t = 0; t < kTerms; ++t)
    value += terms[t] * charts.coefficients(found.cell * kTerms + t, parameter);
  const double period = charts.periods[parameter], start = charts.starts[parameter];
  while (period > 0 && value < start) value += period;
  while (period > 0 && value >= start + period) value -= period;
  return value;
}

Manifold random_manifold(const RaggedWindow& window, bool normalised, Lookup lookup,
                         std::mt19937& random) {
  const auto directions = [&](int per_cell) -> Rows<float> {
    std::vector<float> rows;
    for (int cell = 0; cell < kCells; ++cell) window.add_directions(rows, per_cell, random);
    return Eigen::Map<Rows<float>>(rows.data(), kCells * per_cell, window.footprint.padded)
        .leftCols(window.footprint.pixels);
  };
  const auto numbers = [&](int rows, int columns) -> Rows<double> {
    return Eigen::Map<const Rows<float>>(draw(random, rows * columns).data(), rows, columns)
        .cast<double>();
  };
  Charts charts{4 * numbers(kCells, kComponents), numbers(kCells * kTerms, kParameters),
                Eigen::VectorXd::Zero(kParameters), Eigen::VectorXd::Constant(kParameters, -1)};
  charts.periods[1] = charts.periods[kParameters - 1] = 1.5;
  return {{directions(1), directions(kComponents)}, normalised, lookup, charts};
}

void check_projection(int count, int length, bool normalised, Lookup lookup) {
  const Note note(count, " windows, run ", length, ", normalised ", normalised, ", lookup ",
                  static_cast<int>(lookup));
  std::mt19937 random(count);
  const Index stride = 2 * kBatchPatches + length + kMaxLanes;
  const RaggedWindow window(length, stride);
  std::vector<float> pixel_rows = draw(random, 2 * stride);
  pixel_rows[stride + 20] = kMissing;
  const Manifold manifold = random_manifold(window, normalised, lookup, random);

  Projector batch(manifold.tables);
  kernels<ProjectionKernels>().gather(pixel_rows.data(), count, window.footprint, batch);
  for (const std::vector<int>& cells : {std::vector{0, 1, 2, 3, 4, 5, 6}, std::vector{5, 2}}) {
    batch.project(count, SearchTable(manifold.pca, lookup, cells));
    batch.read_charts(count);
    for (int x = 0; x < count; ++x) {
      const Projected expected = project(window.patch_at(&pixel_rows[x]), manifold, cells);
      CHECK(batch.cell[x] == expected.cell);
      CHECK_NEAR(batch.distance[x], expected.distance, 1e-5);
      for (int k = 0; k < kComponents; ++k)
        CHECK_NEAR(batch.coordinate(x, k), expected.coordinates[k], 1e-5);
      for (int p = 0; p < kParameters; ++p)
        CHECK_NEAR(batch.parameter(x, p), read_chart(manifold.charts, expected, p), 1e-4);
      if (expected.cell >= 0) CHECK_NEAR(batch.norm[x], expected.norm, 1e-5);
    }
  }
}

}  // namespace

TEST_ON_EACH_ISA(projection_matches_its_twin) {
  for (const bool normalised : {false, true}) {
    for (const Lookup lookup : {Lookup::nearest_centre, Lookup::least_error}) {
      for (int count = 1; count <= kBatchPatches; ++count)
        check_projection(count, 5, normalised, lookup);
      for (int length = 1; length <= kSmallWidths; ++length)
        check_projection(kBatchPatches, length, normalised, lookup);
    }
  }
}

TEST_ON_EACH_ISA(matrix_product_matches_its_twin) {
  std::mt19937 random;
  for (Index rows = 1; rows <= 13; ++rows) {
    for (Index width = kMaxLanes; width <= 8 * kMaxLanes; width += kMaxLanes) {
      for (const bool transposed : {false, true}) {
        const Index inner = 1 + random() % 20;
        const Note note(rows, " x ", inner, " x ", width);
        const std::vector<float> values = draw(random, rows * inner),
                                 right = draw(random, inner * width);
        const StridedMatrix left{values.data(), rows, inner, transposed ? 1 : inner,
                                 transposed ? rows : 1};
        std::vector<float> product(rows * width + 1, 7);
        kernels<MatrixKernels>().multiply(left, right.data(), width, product.data());
        for (Index i = 0; i < rows * width; ++i) {
          double sum = 0;
          for (Index k = 0; k < inner; ++k)
            sum += values[i / width * left.row_stride + k * left.column_stride] *
                   right[k * width + i % width];
          CHECK_NEAR(product[i], sum, 1e-5);
        }
        CHECK(product.back() == 7);
      }
    }
  }
}

}  // namespace edgefold::tests
