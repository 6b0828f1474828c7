// The general projection, for any manifold: from a batch of patches to their cells, coordinates and
// parameters. A patch's results do not depend on the others in its batch.
#pragma once

#include <cstddef>
#include <cstdint>

#include "manifold/footprint.hpp"

namespace edgefold {

inline constexpr int kBatchPatches = 2 * kMaxLanes;
inline constexpr int kFilterGroup = 6;  // filters that share each load of the patches

struct CellPlanes {
  int pixels, padded;  // the second is rounded up to kMaxLanes
  int components;
  bool normalised;
  const float* rows;      // cells x (1 + components) x padded: a centre, then its axes
  const float* is_pixel;  // padded: 1, or 0 for the padding
};

// Some cells as filters: for each its centre, then the axes that the lookup needs.
struct CellSearch {
  int filters_per_cell, count;  // of filters
  const std::int32_t* cells;    // whose each filter is
  const float* origin;          // dot products lose less to rounding about the centres' mean
  const float* filters;         // groups x pixels x kFilterGroup
  const float* at_centres;      // each filter's response to its own cell's centre
};

// A monomial is an earlier one times a coordinate.
struct Monomial {
  int earlier, coordinate;
};

struct ChartTable {
  // Scaled coordinates are within 1 for the training patches. They stop at this, because a
  // polynomial extrapolates badly. Saved files rely on it.
  static constexpr double kReach = 1.5;

  int components, terms;
  int width;  // the parameters, rounded up to a vector of doubles
  const Monomial* monomials;
  const double* scales;        // cells x components
  const double* coefficients;  // cells x terms x width
  // A parameter with a period, which is otherwise 0, lies in [start, start + period).
  const double *periods, *frequencies, *starts;
};

// Each array has room for kBatchPatches, and kernels may use it all.
struct PatchBatch {
  int pitch;       // of patches and residuals: the padded pixels and a vector more
  float* patches;  // what follows a patch's pixels does not matter

  // A patch that is not finite has cell -1, and NaN for its distance, coordinates and parameters.
  std::int32_t* cell;
  float* norm;         // less the mean; 1 unless the manifold normalises
  float* distance;     // from the cell's plane, in the patch's units
  float* residuals;    // in units of the norm
  float* coordinates;  // components x kBatchPatches, likewise
  double* parameters;  // kBatchPatches x width; NaN if the norm is 0

  float* columns;  // scratch: padded pixels x kBatchPatches
  double* powers;  // scratch: (components + terms) x kBatchPatches
};

struct ProjectionKernels {
  // Fills the patches from neighbouring windows. Rows may be read a vector past their end.
  void (*gather)(const float* image, int count, const Footprint& window, const PatchBatch& batch);

  // Finds each patch's cell among those of `search`, and takes it apart there.
  void (*project)(const CellPlanes& planes, const CellSearch& search, int count,
                  const PatchBatch& batch);

  // From cells and coordinates to parameters.
  void (*read_charts)(const ChartTable& charts, int count, const PatchBatch& batch);
};

}  // namespace edgefold
