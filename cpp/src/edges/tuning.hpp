// The detector's constants, each with its reason.
#pragma once

namespace edgefold::tuning {

// --- Peaks ---

// Properties of the gradient filter, [1 4 6 4 1] / 16 both ways and then a central difference.
inline constexpr float kGradientVariance = 4.0f / 3;  // px^2 that it adds to an edge's width
inline constexpr float kGradientNoise = 0.1498f;      // of the gradient, in unit white noise
inline constexpr float kBendNoise = 0.1550f;          // of the gradient's second difference

// Widths, sqrt(blur^2 + 1/12), in px. Beyond the widest, an 8 x 8 window sees only a ramp.
inline constexpr float kSharpestWidth = 0.2887f;
inline constexpr float kWidestWidth = 3.2f;

// As shares of its gradient, a peak stands the first above its flanks or the second above its
// neighbours. Shading does neither, even where there is no noise to judge it by.
inline constexpr float kLeastProminence = 0.2f, kLeastNarrowness = 0.05f;

// A peak is dropped before its fit if its own idea of the contrast is below this share of the
// floor.
inline constexpr float kPeakContrastMargin = 0.87f;
inline constexpr float kPeakWidthMargin = 0.6f;  // likewise, of the least width

// --- Thresholds ---

// Standard deviations by which a peak must stand out. Noise reaches the first at 4% of pixels, so
// those only bridge gaps. The second makes a point strong.
inline constexpr float kWeakSignificance = 2.5f;
inline constexpr float kStrongSignificance = 3.6f;

// --- Fits ---

// The farthest that a fit may go from its peak's pixel and scan axis, in px and radians. The halos
// allow for the first, and the series for sine and cosine for the second.
inline constexpr float kLargestShift = 2, kLargestAngle = 1.2f;

// Where pixels are missing, these hold the coordinates that the rest hardly see.
inline constexpr float kRealPrior = 0.02f, kCleanPrior = 1e-4f;

// Noise alone leaves a residual below this many times its variance in 99% of patches.
inline constexpr float kNoiseAlone = 1.5f;

// A misfit is the part of an RMS residual that noise cannot explain, as a share of the contrast.
// A lone step of unit width leaves at most the first in its real cell, and the second more for each
// unit of curvature. In its clean cell it leaves the third for each unit of curvature.
inline constexpr float kRealCellGap = 0.045f, kCurvedGap = 0.5f, kCurvedSlack = 0.15f;

// As the misfit in its clean cell grows from the first to the second, that cell's say fades.
inline constexpr float kCleanMisfit = 0.003f, kUncleanMisfit = 0.01f;
inline constexpr float kMisfitHarm = 3;  // it is smooth, and so disturbs more than noise does
inline constexpr int kCleanRounds = 2;   // of finding that cell

// The clean charts' own error is like that of this much noise, as a share of the contrast.
inline constexpr float kChartError = 0.0015f;
inline constexpr float kCurvedChartError = 30;  // times that, for each unit of curvature

// --- The caller's own manifold ---

// An answer that moves a fit more than this, in full-size px and radians, is of another edge.
inline constexpr float kOwnFarthest = 3, kOwnLargestTurn = 0.5f;
// One this far from its window's middle is measured again, as the manual asks for a cover of 1 px.
// That gains nothing in clutter, whose residual is above this share of its contrast.
inline constexpr float kOwnOffCentre = 0.9f, kOwnLoneStep = 0.1f;
// It measures edges from this share of its narrowest step's width to this of its widest's. The
// built-in fit reads the core of a profile with a skirt, so the first is generous.
inline constexpr float kOwnNarrowest = 0.5f, kOwnWidest = 1.1f;

// --- Chains ---

// A point is linked from the pixel this share of the way from its peak to its fit. On a diagonal
// between pixels, the nearest would often be its neighbour's too, and one of them would go.
inline constexpr float kKeyFollowing = 0.8f;

// A patch's own curvature is noisy, and drags its position along. It counts from this many
// standard deviations; the turning over this many links each way then replaces it.
inline constexpr float kCurvatureSignificance = 2.5f;
inline constexpr int kTurningLinks = 3;
// Where the fit is trusted and nearly straight, a longer baseline takes 7% off the position's
// error.
inline constexpr float kGentleCurvature = 0.08f;
inline constexpr int kGentleTurningLinks = 6;

// A point goes this share of the way to what its neighbours imply, which makes the three count
// alike. The share falls to nothing at this many of its standard deviations.
inline constexpr float kNeighbourShare = 2.0f / 3, kNeighbourReach = 3;

// Strong points count in runs of three or more whose strengths add up to this: nine in a row at the
// thresholds, or three at three times those. Specks of texture and noise are short as well as
// faint.
inline constexpr int kRunStrength = 9;

// The longest run of weak points that may join two strong ones.
inline constexpr int kLongestBridge = 64;

// --- Soft edges ---

// Edges softer than this many px are measured on an octave this much coarser, which looks for
// them from a little sharper on.
inline constexpr float kSoftBlur = 2.5f;
inline constexpr int kSoftReduction = 4;
inline constexpr float kLeastSoftWidth = 0.65f;  // px of that octave: a blur of 2
// With a residual above this share of its contrast, a soft edge yields to any detail upon it.
inline constexpr float kSureSoftResidual = 0.06f;
// A soft point with a misfit of half that is often a blend of details. It needs this many times the
// significance, and a long run.
inline constexpr float kBlendHandicap = 3;

// On a curve tighter than this, in its own px, the fine octave does better if it sees the edge.
inline constexpr float kTightestSoftCurve = 0.3f;

// The octaves take turns in stretches, decided over this many coarse links each way. They differ by
// their errors, so changing at every point would make an outline ragged.
inline constexpr int kHandOverLinks = 4;

}  // namespace edgefold::tuning
