#include "manifold/projection.hpp"

#include <numeric>
#include <utility>

namespace edgefold {
namespace {

using Eigen::Index;

std::vector<int> numbers_below(Index count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// Returns the next `count` elements of a buffer.
template <class T>
T* take(T*& next, Index count) {
  return std::exchange(next, next + count);
}

}  // namespace

SearchTable::SearchTable(const LocalPca& pca, Lookup lookup, const std::vector<int>& cells)
    : filters_per_cell_(lookup == Lookup::least_error ? 1 + static_cast<int>(pca.components()) : 1),
      origin_(pca.centres(cells, Eigen::all).colwise().mean()),
      filters_(round_up(cells.size() * filters_per_cell_, kFilterGroup) * origin_.size()) {
  for (const int cell : cells) {
    const Eigen::RowVectorXf centre = pca.centres.row(cell) - origin_;
    for (int k = 0; k < filters_per_cell_; ++k) {
      const Eigen::RowVectorXf filter = k ? pca.axes_of(cell).row(k - 1).eval() : centre;
      const Index number = cells_.size(), place = number % kFilterGroup;
      for (Index i = 0; i < filter.size(); ++i)
        filters_[(number - place) * filter.size() + i * kFilterGroup + place] = filter[i];
      at_centres_.push_back(filter.dot(centre));
      cells_.push_back(cell);
    }
  }
}

CellSearch SearchTable::view() const {
  return {filters_per_cell_, static_cast<int>(cells_.size()),
          cells_.data(),     origin_.data(),
          filters_.data(),   at_centres_.data()};
}

ProjectionTables::ProjectionTables(const LocalPca& pca, bool normalised, Lookup lookup,
                                   const Charts& charts)
    : all_cells_(pca, lookup, numbers_below(pca.cells())),
      monomials_(list_monomials(pca.components(), charts.terms())) {
  const Index cells = pca.cells();
  const int pixels = pca.centres.cols(), padded = round_up(pixels, kMaxLanes),
            components = pca.components();
  Eigen::Map<Rows<float>> rows(rows_.zeroed((cells * (1 + components) + 1) * padded),
                               cells * (1 + components), padded);
  for (Index cell = 0; cell < cells; ++cell) {
    rows.row(cell * (1 + components)).head(pixels) = pca.centres.row(cell);
    rows.block(cell * (1 + components) + 1, 0, components, pixels) = pca.axes_of(cell);
  }
  float* const is_pixel = rows.data() + rows.size();
  std::fill_n(is_pixel, pixels, 1.0f);
  planes_ = {pixels, padded, components, normalised, rows.data(), is_pixel};

  const int terms = monomials_.size(), count = charts.parameters(),
            width = round_up(count, kMaxLanes / 2);
  double* next = numbers_.zeroed((cells * terms + 3) * width + cells * components + 1);
  Eigen::Map<Rows<double>> coefficients(take(next, cells * terms * width), cells * terms, width),
      wraps(take(next, 3 * width), 3, width), scales(next, cells, components);
  for (Index cell = 0; cell < cells; ++cell) {
    coefficients.block(cell * terms, 0, terms, count) =
        charts.coefficients.middleRows(cell * charts.terms(), terms);
  }
  for (int p = 0; p < count; ++p) {
    const double period = charts.periods[p];
    if (period > 0) wraps.col(p) << period, 1 / period, charts.starts[p];
  }
  scales = charts.scales;
  charts_ = {components,
             terms,
             width,
             monomials_.data(),
             scales.data(),
             coefficients.data(),
             wraps.data(),
             wraps.data() + width,
             wraps.data() + 2 * width};
}

Projector::Projector(const ProjectionTables& tables) : PatchBatch{}, tables_(tables) {
  const Index padded = tables.planes().padded, components = tables.planes().components;
  const ChartTable& charts = tables.charts();
  pitch = static_cast<int>(padded + kMaxLanes);
  cell = cells_.zeroed(kBatchPatches);
  float* next = floats_.zeroed(kBatchPatches * (2 * pitch + padded + components + 2));
  patches = take(next, kBatchPatches * Index{pitch});
  residuals = take(next, kBatchPatches * Index{pitch});
  columns = take(next, kBatchPatches * padded);
  coordinates = take(next, kBatchPatches * components);
  norm = take(next, kBatchPatches), distance = next;
  parameters = doubles_.zeroed(kBatchPatches * (charts.width + components + charts.terms));
  powers = parameters + kBatchPatches * charts.width;
}

void Projector::project(int count, const SearchTable& among) {
  kernels<ProjectionKernels>().project(tables_.planes(), among.view(), count, *this);
}

void Projector::read_charts(int count) {
  if (tables_.charts().width)
    kernels<ProjectionKernels>().read_charts(tables_.charts(), count, *this);
}

}  // namespace edgefold
