#include "filtering/flats.hpp"

#include "manifold/window.hpp"

namespace edgefold {
namespace {

Eigen::Map<Rows<float>> zeroed(Buffer<float>& buffer, Index rows, Index columns) {
  return {buffer.zeroed(rows * columns + 1), rows, columns};
}

}  // namespace

FlatTable::FlatTable(const LocalPca& pca, bool normalised, const Statistics& statistics) {
  const int cells = pca.cells(), pixels = pca.centres.cols();
  const int directions = pca.components() + normalised;
  const int padded_cells = WindowRuns::padded(cells), padded_pixels = WindowRuns::padded(pixels);
  const int padded_directions = WindowRuns::padded(directions);

  auto centres = zeroed(centres_, pixels, padded_cells);
  auto half_norms = zeroed(half_norms_, 1, padded_cells);
  auto origins = zeroed(origins_, cells, padded_pixels);
  auto basis = zeroed(basis_, Index{cells} * directions, padded_pixels);
  auto transposed = zeroed(transposed_, Index{cells} * pixels, padded_directions);
  half_norms.setConstant(std::numeric_limits<float>::infinity());

  Rows<float> spanning(directions, pixels);
  for (Index cell = 0; cell < cells; ++cell) {
    Eigen::RowVectorXf centre = pca.centres.row(cell);
    spanning.bottomRows(pca.components()) = pca.axes_of(cell);
    if (normalised) {
      spanning.row(0) = centre;
      orthonormalise(spanning, 1e-3f);
    } else {
      for (float& value : centre) value = (value - statistics.offset) * statistics.gain;
      origins.row(cell).head(pixels) = centre;
    }
    centres.col(cell) = centre.transpose();
    half_norms(0, cell) = centre.squaredNorm() / 2;
    basis.block(cell * directions, 0, directions, pixels) = spanning;
    transposed.block(cell * pixels, 0, pixels, directions) = spanning.transpose();
  }
  flats_ = {cells,        padded_cells,     directions,        padded_directions,
            normalised,   centres.data(),   half_norms.data(), origins.data(),
            basis.data(), transposed.data()};
}

}  // namespace edgefold
