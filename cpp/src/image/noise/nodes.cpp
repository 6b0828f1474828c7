#include "image/noise/nodes.hpp"

namespace edgefold::noise {

Nodes::Nodes(const Sample& sample, const Lattice& lattice)
    : rows(lattice.tops.size()), columns(lattice.lefts.size()) {
  Index row = 0, column = 0;
  for (const SampledCell& cell : sample.cells) {
    while (lattice.tops[row] < cell.top) ++row, column = 0;
    while (lattice.lefts[column] < cell.left) ++column;
    of_cells.push_back(row + column * rows);
  }
}

// A lattice that is mostly empty may be a huge one.
bool Nodes::can_be_mapped() const {
  return std::min(rows, columns) >= kSquareSide &&
         rows * columns <= 16 * static_cast<Index>(of_cells.size());
}

Grid Nodes::spread(const Values& values) const {
  Grid grid = Grid::Zero(rows, columns);
  grid.reshaped()(of_cells) = values;
  return grid;
}

Grid square_sums(const Grid& grid, int height, int width) {
  const Index rows = grid.rows() - height + 1, columns = grid.cols() - width + 1;
  Grid down = grid.topRows(rows);
  for (int k = 1; k < height; ++k) down += grid.middleRows(k, rows);
  Grid sums = down.leftCols(columns);
  for (int k = 1; k < width; ++k) sums += down.middleCols(k, columns);
  return sums;
}

Grid padded(const Grid& grid, Index margin) {
  Grid wider = Grid::Zero(grid.rows() + 2 * margin, grid.cols() + 2 * margin);
  wider.block(margin, margin, grid.rows(), grid.cols()) = grid;
  return wider;
}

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

}  // namespace edgefold::noise
