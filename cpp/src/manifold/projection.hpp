// A manifold laid out for the general projection, and the memory of a batch.
#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "manifold/chart.hpp"
#include "manifold/local_pca.hpp"
#include "manifold/projection_kernels.hpp"

namespace edgefold {

class SearchTable {
 public:
  // For these cells, of which there must be one at least.
  SearchTable(const LocalPca& pca, Lookup lookup, const std::vector<int>& cells);

  CellSearch view() const;

 private:
  int filters_per_cell_;
  Eigen::RowVectorXf origin_;
  std::vector<std::int32_t> cells_;
  std::vector<float> filters_, at_centres_;
};

// Threads may share one.
class ProjectionTables {
 public:
  ProjectionTables(const LocalPca& pca, bool normalised, Lookup lookup, const Charts& charts);

  const CellPlanes& planes() const { return planes_; }
  const ChartTable& charts() const { return charts_; }
  const SearchTable& all_cells() const { return all_cells_; }

 private:
  SearchTable all_cells_;
  std::vector<Monomial> monomials_;
  Buffer<float> rows_;
  Buffer<double> numbers_;
  CellPlanes planes_;
  ChartTable charts_;
};

// One for each thread: fill its patches, project them, and read the rest.
class Projector : public PatchBatch {
 public:
  explicit Projector(const ProjectionTables& tables);

  void project(int count) { project(count, tables_.all_cells()); }
  void project(int count, const SearchTable& among);
  void read_charts(int count);

  float coordinate(int patch, Eigen::Index k) const {
    return coordinates[k * kBatchPatches + patch];
  }
  double parameter(int patch, Eigen::Index p) const {
    return parameters[patch * tables_.charts().width + p];
  }

 private:
  const ProjectionTables& tables_;
  Buffer<std::int32_t> cells_;
  Buffer<float> floats_;
  Buffer<double> doubles_;
};

}  // namespace edgefold
