// The matrix product, and the projection of every window.
#include "manifold/matrix_kernels.hpp"
#include "manifold/scan_kernels.hpp"
#include "tests/check.hpp"
#include "tests/patches.hpp"

namespace edgefold::tests {
namespace {

constexpr int kCells = 5, kComponents = 3;

struct Projected {
  int cell = -1;
  Patch coordinates = Patch(kComponents, kMissing);
  double distance = kMissing, norm = 1;
};

Projected project(Patch patch, const Bank& bank, int padded) {
  Projected best;
  if (bank.normalised) remove_mean(patch), best.norm = std::sqrt(energy_of(patch));
  double least = INFINITY;
  for (int cell = 0; cell < kCells; ++cell) {
    const float* const centre = bank.planes + cell * (1 + kComponents) * padded;
    Patch left = patch, coordinates;
    add_to(left, -best.norm, centre);
    const double from_centre = energy_of(left);
    for (int k = 1; k <= kComponents; ++k) {
      const double along = dot(left, centre + k * padded);
      add_to(left, -along, centre + k * padded);
      coordinates.push_back(along / best.norm);
    }
    if (const double error = bank.filters_per_cell == 1 ? from_centre : energy_of(left);
        error < least)
      least = error, best = {cell, coordinates, std::sqrt(energy_of(left)), best.norm};
  }
  return best;
}

void check_scan(int count, int length, bool normalised, int per_cell) {
  const Note note(count, " windows, run ", length, ", normalised ", normalised, ", filters ",
                  per_cell);
  std::mt19937 random(count);
  const Index stride = 2 * kScanPixels + length + kMaxLanes;
  const RaggedWindow window(length, stride);
  const int pixels = window.footprint.pixels, padded = window.footprint.padded;
  std::vector<float> pixel_rows = draw(random, 2 * stride), planes, at_centres;
  pixel_rows[stride + 20] = kMissing;
  for (int cell = 0; cell < kCells; ++cell) {
    window.add_directions(planes, 1, random);
    window.add_directions(planes, kComponents, random);
  }
  std::vector<float> filters(round_up(kCells * per_cell, kFilterGroup) * pixels);
  for (int filter = 0; filter < kCells * per_cell; ++filter) {
    const float* const centre = &planes[filter / per_cell * (1 + kComponents) * padded];
    const float* const taps = centre + filter % per_cell * padded;
    for (int i = 0; i < pixels; ++i)
      filters[(filter / kFilterGroup * pixels + i) * kFilterGroup + filter % kFilterGroup] =
          taps[i];
    at_centres.push_back(std::inner_product(taps, taps + pixels, centre, 0.0f));
  }
  const Bank bank{kCells,         kComponents,       per_cell,     normalised,
                  filters.data(), at_centres.data(), planes.data()};

  std::vector<float> scratch(kScanPixels * (padded + kMaxLanes + kCells * per_cell + kFilterGroup));
  std::vector<float> coordinates(count * kComponents), distances(count), norms(count);
  std::vector<std::int32_t> cells(count);
  kernels<ScanKernels>().scan(pixel_rows.data(), count, window.footprint, bank, scratch.data(),
                              {cells.data(), coordinates.data(), distances.data(), norms.data()});
  for (int x = 0; x < count; ++x) {
    const Projected expected = project(window.patch_at(&pixel_rows[x]), bank, padded);
    CHECK(cells[x] == expected.cell);
    CHECK_NEAR(distances[x], expected.distance, 1e-5);
    for (int k = 0; k < kComponents; ++k)
      CHECK_NEAR(coordinates[x * kComponents + k], expected.coordinates[k], 1e-5);
    if (expected.cell >= 0) CHECK_NEAR(norms[x], expected.norm, 1e-5);
  }
}

}  // namespace

TEST_ON_EACH_ISA(scan_matches_its_twin) {
  for (const bool normalised : {false, true}) {
    for (const int per_cell : {1, 1 + kComponents}) {
      for (int count = 1; count <= kScanPixels; ++count) check_scan(count, 5, normalised, per_cell);
      for (int length = 1; length <= kSmallWidths; ++length)
        check_scan(kScanPixels, length, normalised, per_cell);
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
