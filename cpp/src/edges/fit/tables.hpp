// The detector's manifold as the kernels read it. python/training/ builds it.
//
// Windows are 8 x 8, with u to the right and v down. Cells cover one octant of directions:
// transposing, turning upside down and negating give the rest.
#pragma once

#include <cstdint>

namespace edgefold {

inline constexpr int kWindowSide = 8, kWindowPixels = kWindowSide * kWindowSide;

// Every cell's filters begin with its centre and its first principal components, which are
// orthonormal and span the lone steps in it.
inline constexpr int kStepComponents = 4, kStepFilters = 1 + kStepComponents;

// Weights are in units of 2^-15, and each filter's sum to exactly zero. After them comes the mean,
// at the same norm, and then at least one of zeros, up to a whole vector. Each half of the window
// has its rows from the outside in, so that exchanging the halves turns the filters upside down.
template <int kCount>
struct CellFilters {
  static constexpr int kMean = kCount, kSlots = (kCount + 2 + 3) / 4 * 4, kMeanWeight = 1 << 12;
  using Half = std::int16_t[kWindowSide / 2][kSlots][kWindowSide];
  Half halves[2][2];  // the second pair is transposed
};

// Edges as cameras see them. Further filters see shading, neighbours and the lens, and one small
// network is the chart of all cells.
struct alignas(64) RealCells {
  static constexpr int kFilters = 10;
  static constexpr int kAngles = 4, kOffsets = 4, kWidths = 3,
                       kCells = kAngles * kOffsets * kWidths;
  static constexpr float kWidthBounds[kWidths - 1] = {0.7f, 1.3f};

  // The network reads the coordinates, and then these figures of the peak.
  enum Input { kTangent = kFilters, kOffset, kShift, kWidth, kSlope, kLeftover, kFlanks };
  static constexpr int kInputs = kFlanks + 4, kHidden[2] = {32, 16};
  // The first two are added to the peak's. The next three are logarithms to base 2, of factors of
  // its width and contrast and of a length. The last is the log odds that it is no artefact.
  enum Output { kToShift, kToAngle, kToWidth, kToContrast, kDoubt, kCurvature, kReality, kOutputs };

  // Values and weights are shorts with so many bits of fraction, and go through it in pairs.
  static constexpr int kInputBits = 14, kHiddenBits = 9;
  template <int kFrom, int kTo, int kFromBits, int kWeightBits>
  struct Layer {
    static constexpr int kInputs = kFrom, kOutputs = kTo;
    static constexpr int kBits = kWeightBits, kSumBits = kFromBits + kWeightBits;
    std::int16_t weights[kFrom / 2][kTo][2];
    std::int32_t biases[kTo];
  };

  CellFilters<kFilters> filters[kCells];
  Layer<kInputs, kHidden[0], kInputBits, 9> first;
  Layer<kHidden[0], kHidden[1], kHiddenBits, 12> second;
  Layer<kHidden[1], kOutputs, kHiddenBits, 12> last;
};

// A small piece of the manifold of lone Gaussian steps, with a cubic chart of its own.
struct CleanCell {
  static constexpr int kTerms = 32, kTermGroups = 4;
  // Coordinates stop at the first, and in products at the second. Terms are shorts, at this scale.
  static constexpr float kFarthest = 4, kRim = 1.1f, kTermScale = 8191;
  enum Output { kPosition, kAngle, kWidth, kCurvature, kGain, kFloor, kPositionNoise, kOutputs };
  enum Constant { kPositionSlope = kStepComponents, kAngleSlope, kCurvatureNoise, kConstants = 16 };

  CellFilters<kStepFilters> filters;
  // In CleanCells::chart_units. The last output only fills a vector.
  std::int16_t chart[kTermGroups][kOutputs + 1][kTerms / kTermGroups];
  float constants[kConstants];  // the first scale each coordinate to 1 at the cell's rim
};

struct CleanCells {
  enum Axis { kAngle, kPosition, kWidth, kCurvature, kAxes };

  const CleanCell* cells;
  const std::uint8_t* lookup;  // the cell for each bin of the four parameters, row-major
  int bins[kAxes];
  float lowest[kAxes], bins_per_unit[kAxes];
  float chart_units[CleanCell::kOutputs];  // of the sum of its coefficients times the terms
};

}  // namespace edgefold
