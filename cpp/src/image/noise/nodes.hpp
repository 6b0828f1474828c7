// Values of cells, laid out on the lattice that they were sampled from.
#pragma once

#include "image/noise.hpp"
#include "image/noise/weights.hpp"

namespace edgefold::noise {

using Grid = Eigen::ArrayXXd;  // a value for each node of the lattice, or each square of them

inline constexpr int kSquareSide = 4;

// Where the cells lie on the lattice.
struct Nodes {
  Index rows, columns;
  std::vector<Index> of_cells;

  Nodes(const Sample& sample, const Lattice& lattice);

  bool can_be_mapped() const;
  Grid spread(const Values& values) const;
};

// The sums over each rectangle that lies within the grid.
Grid square_sums(const Grid& grid, int height = kSquareSide, int width = kSquareSide);

Grid padded(const Grid& grid, Index margin);

// `rises` are logarithms of what multiplies the variance at each node.
NoiseMap map_of(const Grid& rises, const Lattice& lattice);

}  // namespace edgefold::noise
