// From a block's pixels to the peaks of their gradient: the records, and the kernels that fill
// them.
#pragma once

#include <cstddef>

#include "edges/candidates/block.hpp"
#include "edges/candidates/surroundings.hpp"
#include "image/transfer.hpp"

namespace edgefold {

// Records hold a batch by column, so that a vector lane is a candidate. A batch ends with the row
// that takes it past its size, and kernels write up to a vector beyond what they count.
inline constexpr int kBatch = 1024, kLargestBatch = 2 * kBatch;
template <class T>
using Column = T[kLargestBatch + Block::kColumns + 48];  // an odd number of cache lines

// Pixels whose gradient is greater than their neighbours' along the scan axis u. That is x, or y if
// the gradient is steep. The other axis is v.
struct Maxima {
  Column<std::int32_t> pixel;           // its index in the block's planes
  Column<float> before, height, after;  // Block::energy along u
};

// What the gradient alone says of each. Its geometry takes the normal toward +u, whichever side is
// bright. Values are in normalised stored units.
struct Peaks {
  // The smoothed image is read at -5, -3, 3 and 5 px along u, near the normal.
  static constexpr int kFlanks = 4;

  Column<std::int32_t> pixel;
  Column<float> steep;     // 0 or 1
  Column<float> mix[3];    // of the planes, into the edge's own colour and into stored units
  Column<float> level[3];  // of the smoothed planes at the pixel; only `describe` may read it
  Column<float> shift;     // along u, from the pixel to the edge
  Column<float> tangent;   // of the normal's angle from u toward v
  Column<float> width;  // sqrt(blur^2 + 1/12): unlike blur, it stays smooth as an edge gets sharp
  Column<float> contrast;
  Column<float> slope;            // the gradient along u, positive if +u is the bright side
  Column<float> noise, floor;     // see Surroundings
  Column<float> flanks[kFlanks];  // less the smoothed image at the pixel
  Column<float> significance;     // in standard deviations of the noise
};

// What is asked of an edge on one octave, in one block.
struct Thresholds {
  Surroundings surroundings;
  float reduction = 1;                       // of this octave, from the finest
  float least_width = 0, most_width = 1e9f;  // of a strong point
  // If the planes hold light: its curve, and the span of its codes and the value of the first.
  float codes = 0, black = 0;
  Curve curve = {};
};

struct PeakKernels {
  // Fills `smooth` from `pixels` or `integers`, and sets `is_complete`.
  void (*smooth)(Block& block);

  // Lists the maxima's pixels from `row` on, which it advances, until it has `batch`. Returns how
  // many. Rows must come in order.
  int (*find)(const Block& block, int& row, int batch, const Thresholds& thresholds,
              Maxima& maxima);

  // Measures each, and returns how many could become points. The last vector of `peaks` is filled
  // with copies, so that every lane is harmless.
  int (*describe)(const Block& block, const Thresholds& thresholds, Maxima& maxima, int count,
                  Peaks& peaks);
};

}  // namespace edgefold
