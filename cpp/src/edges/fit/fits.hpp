// From peaks to points: the records, and the kernels that fill them.
#pragma once

#include "edges/candidates/peaks.hpp"
#include "edges/chains/chain_kernels.hpp"
#include "edges/fit/tables.hpp"

namespace edgefold {

// What the manifold says of each of the Peaks, in their geometry and units.
struct Fits {
  Column<float> shift, angle, width, contrast;
  Column<float> curvature;  // positive when +u is inside
  Column<float> residual;   // RMS, of a lone step
  Column<float> position_std, curvature_std;
  Column<float> shift_slope, angle_slope;  // how the fit moves when its curvature is dictated
  Column<float> reality;                   // the log odds that it is no halo or ripple
};

// The peaks that may be lone Gaussian steps, each with the estimate that chooses its clean cell.
struct Hopefuls {
  Column<std::int32_t> peak;
  Column<float> shift, angle, width, curvature;
};

struct PointRows {
  Point* points;
  std::int32_t* keys;
  // For colour: the luma of a unit step in the edge's colour if too small to tell the bright side;
  // else 1.
  float* lumas;
};

static_assert(2 * Block::kColumns <= 1 << (key::kRow - key::kColumn - 1) &&
                  2 * Block::kRows <= 1 << (key::kStrength - key::kRow - 1),
              "a key must span two blocks");

struct FitKernels {
  // Projects each peak's window on its real cell, and reads the chart. Returns how many hopefuls.
  int (*measure)(const Block& block, const RealCells& cells, const Thresholds& thresholds,
                 const Peaks& peaks, int count, Fits& fits, Hopefuls& hopefuls);

  // Moves each hopeful's fit to that of its clean cell, as far as noise explains the residual.
  // Unless it is the `last` round, those whose fit belongs to another cell stay listed instead,
  // with that estimate. Returns how many do.
  int (*polish)(const Block& block, const CleanCells& cells, const Thresholds& thresholds,
                const Peaks& peaks, Hopefuls& hopefuls, int count, bool last, Fits& fits);

  // Writes those that pass the thresholds, and up to a vector more. Returns how many.
  int (*settle)(const Block& block, const Thresholds& thresholds, const Peaks& peaks,
                const Fits& fits, int count, PointRows to);
};

}  // namespace edgefold
