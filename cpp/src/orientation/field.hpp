// Orientation fields by PCA of gradients across scales: Feng and Milanfar, "Multiscale principal
// components analysis for image local orientation estimation". See docs/orientation-method.md.
#pragma once

#include "image/statistics.hpp"
#include "orientation/describers.hpp"

namespace edgefold::orientation {

// `wilson` is the paper's rule weighted by energy. A single scale is `multiscale` with one level.
enum class Method { multiscale, wilson, adaptive };

struct Options {
  Method method;
  int window;  // a block's side, in square px
  int levels;
  int step;                                // between blocks, in stored px
  std::array<double, 2> reductions{1, 1};  // that make pixels square, down and along

  bool is_square() const { return reductions[0] == 1 && reductions[1] == 1; }
  // Between blocks, in samples that are `scale` square px apart.
  std::array<double, 2> pitch(int scale) const {
    return {step / (scale * reductions[0]), step / (scale * reductions[1])};
  }
};

// The caller's row-major planes, with a sample for each cell of grid_of(tile).coarser(step).
struct Field {
  Grid grid;
  FieldRow planes;
};

void measure(const Tile& tile, const Statistics& statistics, const Options& options, int threads,
             const Field& field);

// With this many pixels beyond the cells that are wanted, a tile gives the whole image's answer.
Index halo(const Options& options);

// How many independent gradients lie behind the coherence, in noise of this
// NoiseModel::independence. A window of which only a share holds data has whole * share^power.
struct Samples {
  double whole, power;
};
Samples independent_samples(const Options& options, double independence);

// For each support, the coherence from which the p-value is at most `alpha`.
std::array<float, 256> least_coherence(const Options& options, double independence, double alpha);

}  // namespace edgefold::orientation
