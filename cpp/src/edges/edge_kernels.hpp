// The kernels that take a block of pixels to edge points, and the plain data between them.
//
// Pixels are normalised floats and lengths are in pixels of the octave at hand.
#pragma once

#include "edges/candidates/surroundings.hpp"
#include "edges/chains/chain_kernels.hpp"
#include "image/pixel_kernels.hpp"
#include "image/transfer.hpp"

namespace edgefold {

// A block's pixels as stored, if they are 8-bit grey. Its plane of `pixels` is then not filled.
struct IntegerPlane {
  std::uint16_t* values = nullptr;
  std::uint16_t zero = 0;  // the floats would be (value - zero) * step; missing pixels have it
  float step = 0;
  // The pixels that are present. The second of each pair is just outside.
  int top = 0, bottom = 0, left = 0, right = 0;
  bool at_border = false;  // if not, they are the block and all its halo
};

// A rectangle of an octave, as planes small enough for the L2 cache. Among floats NaN is missing,
// and that includes all that lies outside the image, so borders and holes are one case.
struct Block {
  static constexpr int kRows = 128, kColumns = 256;  // at most
  static constexpr int kSmoothHalo = 6;              // the profile across a peak
  static constexpr int kPixelHalo = 8;               // two more, to smooth those
  static constexpr int kPixelMargin = 16;            // columns: the halo, in whole vectors
  static constexpr int kStride = kColumns + 48;      // an odd number of cache lines
  static constexpr int kPlane = (kRows + 2 * kPixelHalo + 4) * kStride;  // from channel to channel

  float* pixels;  // each points at row 0, column 0
  float* smooth;
  float* energy;  // 4 times smooth's squared gradient, odd where it is steep
  int top, left;  // in the whole octave
  int y, x;       // the same, in the tile's part of it
  int rows, columns;
  int channels;      // of `pixels` and `smooth`: 1, or the 3 opponent colours
  bool is_complete;  // if so, none of its own pixels is missing
  IntegerPlane integers;
};

static_assert(2 * Block::kColumns <= 1 << (key::kRow - key::kColumn - 1) &&
                  2 * Block::kRows <= 1 << (key::kStrength - key::kRow - 1),
              "a key must span two blocks");

// Candidates are stored by column, so that a vector lane is a candidate. The stride is constant, so
// that all their columns are reached from one register.
struct Columns {
  // A batch goes through the stages together, so that even the rare ones fill most of their
  // vectors.
  static constexpr int kBatch = 4096;
  static constexpr int kStride = kBatch + Block::kColumns + 48;

  float* data;
  EDGEFOLD_INLINE float* operator[](int column) const { return data + column * kStride; }
  EDGEFOLD_INLINE std::int32_t* ints(int column) const {
    return reinterpret_cast<std::int32_t*>((*this)[column]);
  }
  EDGEFOLD_INLINE Columns from(std::ptrdiff_t row) const { return {data + row}; }
};

// A candidate is a peak of the gradient along its scan axis u: x, or y if the gradient is steep.
// The other axis is v. Its geometry takes the normal toward +u, whichever side is bright.
// clang-format off
namespace candidate {
enum Column {
  kPixel,         // its index in the block's planes, as an integer's bits
  kSteep,         // 0 or 1
  kSign,          // 1 if +u is the bright side, else -1
  kNoise,         // its white part, at this brightness and colour
  kLevel,         // of the smoothed image, as mixed
  kUnit,          // of the integers in which its patch is projected
  kMix,           // of the channels, which also takes light to stored units; one for each

  // The estimate, which each projection replaces.
  kShift = kMix + 3,  // along u, from the pixel to the edge
  kAngle,      // of the normal, from u toward v
  kWidth,      // sqrt(blur^2 + 1/12): unlike blur, it stays smooth as the edge gets sharp
  kCurvature,  // positive when +u is inside

  // The rest of a fit.
  kContrast,
  kResidual,        // RMS
  kTrust,           // from 0, where a lone step is the wrong model, to 1
  kShiftStd, kCurvatureStd,
  kShiftSlope, kAngleSlope,  // how the best fit moves when its curvature is dictated

  // A projection, in kUnit, on its way to the charts.
  kCell, kCentre,  // the second is the window's, along u from the pixel; along v it is 0.5
  kStrength,       // the dot with the cell's centre; those with its components follow
  kLeftover = kStrength + 5,  // the energy that those and the mean leave
  kInflation,      // of the noise in the dots: 1, or more if pixels are missing
  kChosen,         // 1 to go on to the next stage, else 0

  // What the gradient alone says.
  kPeakShift, kPeakAngle, kPeakWidth, kPeakContrast,
  kSignificance,  // of the peak, in standard deviations
  kFlanked,       // 1 with a neighbour on one side only; 2 if a lone step's fit would hide that; else 0
  kPairTrust, kPairStd,  // of a fit with a second edge, which has corrected the peak that much

  kColumns
};
}  // namespace candidate
// clang-format on

// One cell of the step manifold, for an 8 x 8 window with u to the right and v down.
struct StepCell {
  static constexpr int kSide = 8, kPixels = 64, kComponents = 4, kTerms = 32, kTermGroups = 4;
  // Coordinates stop at the first, and in products at the second. Terms are shorts, at this scale.
  static constexpr float kFarthest = 4, kRim = 1.1f, kTermScale = 8191;
  enum Output { kPosition, kAngle, kWidth, kCurvature, kGain, kFloor, kPositionNoise, kOutputs };
  enum Constant { kPositionSlope = kComponents, kAngleSlope, kCurvatureNoise, kConstants = 16 };

  // The centre, then the components: orthonormal, with a sum of exactly zero. The second set is
  // transposed. Weights are in units of 2^-15. Each half of the window has its rows from the
  // outside in, so that exchanging the halves turns the filters upside down.
  using Half = std::int16_t[1 + kComponents][kPixels / 2];
  Half filters[2][2];
  // In StepTable::chart_units. The last output only fills a vector.
  std::int16_t chart[kTermGroups][kOutputs + 1][kTerms / kTermGroups];
  float constants[kConstants];  // the first scale each coordinate to 1 at the cell's rim
};

struct StepTable {
  enum Axis { kAngle, kPosition, kWidth, kCurvature, kAxes };

  const StepCell* cells;
  const std::uint8_t* lookup;  // the cell for each bin of the four parameters, row-major
  int bins[kAxes];
  float lowest[kAxes], bins_per_unit[kAxes];
  float chart_units[StepCell::kOutputs];  // of the sum of its coefficients times the terms
};

// In normalised stored values. Where the planes hold light instead, kMix converts.
struct Thresholds {
  Surroundings surroundings;
  float whiteness = 1;         // the share of the noise that a fit may leave over
  float exact_unit = 0;        // if set, every candidate's kUnit; it divides a grey level
  float least_width = 0;       // of a strong point; a quarter more if no model fits it
  float codes = 0, black = 0;  // under a curve, the codes' span and the first's value; else 0
  Curve curve = {};
};

struct PointRows {
  Point* points;
  std::int32_t* keys;
  // For colour: the luma of a unit step in the edge's colour if too small to tell the bright side;
  // else 1.
  float* lumas;
};

struct PeakKernels {
  // Writes `rows` by `columns` pixels of the next coarser octave. `corner` is where the first one
  // begins in the block's planes. Missing integers count as 0.
  void (*reduce)(const Block& block, int corner, int rows, int columns, float* to,
                 std::ptrdiff_t stride);
  // Fills `smooth` from `pixels` or `integers`, and sets `is_complete`.
  void (*smooth)(Block& block);
  // Finds the peaks from `row` on, which it advances, until it has a batch. Returns how many. Rows
  // must come in order.
  int (*find)(const Block& block, int& row, const Thresholds& thresholds, Columns candidates);
  // Measures each peak and drops, in place, those that cannot become points. Returns the rest.
  int (*describe)(const Block& block, const Thresholds& thresholds, Columns candidates, int count);
};

// Moves the chosen candidates side by side, so that a stage pays only for those that need it.
struct Subset {
  // Returns how many. Fills the last vector with copies, so that every lane is harmless.
  int (*take)(Columns all, int count, Columns chosen);
  void (*give_back)(Columns chosen, Columns all, int count);
};

struct FitKernels {
  // Projects each patch on the cell that its estimate points to, which gives kResidual. Chooses
  // those that could be steps; the rest have no kTrust.
  void (*project)(const Block& block, const StepTable& table, Columns candidates, int count);
  Subset hopeful;
  // Completes the fit from the cell's charts. Chooses those that another cell would fit better:
  // beyond the rim, or within `caution` times their doubt of it. That is kShiftStd, and more beside
  // missing pixels, which mislead the gradient.
  void (*read_charts)(const StepTable& table, float caution, Columns candidates, int count);
  Subset doubtful;
  // Fits a second edge to the candidates that it may explain better, and corrects their peaks.
  void (*separate)(const Block& block, Columns candidates, int count, Columns scratch);
  // Blends fit and peak, and writes those that pass, and up to a vector more. Returns how many.
  int (*settle)(const Block& block, Columns candidates, int count, const Thresholds& thresholds,
                PointRows to);
};

}  // namespace edgefold
