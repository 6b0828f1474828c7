// The detector's constants, each with its reason.
#pragma once

namespace edgefold::tuning {

// --- Peaks ---

// Properties of the gradient filter, [1 4 6 4 1] / 16 both ways and then a central difference.
inline constexpr float kGradientVariance = 4.0f / 3;  // px^2 that it adds to an edge's width
inline constexpr float kGradientNoise = 0.1498f;      // of the gradient, in unit white noise
inline constexpr float kBendNoise = 0.1550f;          // of the gradient's second difference
inline constexpr float kLevelLineNoise = 0.173f;      // of the smoothed image's second difference

// A peak's position scatters by (kPeakNoise + kPeakNoiseGrowth * width^2) * residual / contrast.
inline constexpr float kPeakNoise = 0.5f;
inline constexpr float kPeakNoiseGrowth = 0.45f;
// It is off by this much in any case, and more beside missing pixels, where the smoothing is
// lopsided.
inline constexpr float kPeakError = 0.02f;
inline constexpr float kLopsidedPeakError = 0.3f;

// Widths, sqrt(blur^2 + 1/12), in px. Beyond the widest, an 8 x 8 window sees only a ramp.
inline constexpr float kSharpestWidth = 0.2887f;
inline constexpr float kWidestWidth = 3.2f;

// Sharpening and ringing leave a faint reversed edge beside a strong one. A peak is such a halo if
// the gradient at its flank is reversed and this many times its own.
inline constexpr float kHaloRatio = 4.5f;
inline constexpr float kSoftHaloRatio = 2.5f;

// A peak is dropped before its fit if its own idea of the contrast is below this share of the
// floor.
inline constexpr float kPeakContrastMargin = 0.8f;
inline constexpr float kClearPeakMargin = 0.97f;  // the same for a lone, noiseless one
inline constexpr float kPeakContrastNoise = 2;    // less this, divided by its significance
inline constexpr float kPeakWidthMargin = 0.6f;   // likewise, of the least width

// --- Thresholds ---

// Standard deviations by which a peak must stand out. Noise reaches the first at 4% of pixels, so
// those only bridge gaps. The second makes a point strong.
inline constexpr float kWeakSignificance = 2.5f;
inline constexpr float kStrongSignificance = 3.6f;

// Texture passes for correlated noise. Thresholds can afford that, but it would hide a bad fit, so
// fits allow for the white part of the noise alone, or for this share of the whole.
inline constexpr float kLeastWhiteness = 0.5f;

// --- The step's fit ---

// The farthest that a fit may move from its peak's pixel, in px. The halos allow for it.
inline constexpr float kLargestShift = 2;

// Patches are projected as 16-bit integers. Their usual unit is this share of the noise, which adds
// under 0.5% to it, within these shares of the contrast. A patch that overflows gets a larger one.
inline constexpr float kUnitOfNoise = 1.0f / 3;
inline constexpr float kFinestUnit = 1.0f / 2048, kCoarsestUnit = 1.0f / 128;
// If the image seems to have 10 to 256 levels, the unit is this many bits below one level instead.
inline constexpr int kExactUnitBits = 4;

// The norm of a typical step of unit contrast in the window, less its mean.
inline constexpr float kTypicalNorm = 3.3f;

// The misfit is the part of a fit's RMS residual that noise cannot explain, as a share of the
// contrast. Above this no cell would do, and the charts are not read. Below it, a fit near or
// beyond its cell's rim is made again in the cell that it points to.
inline constexpr float kHopelessMisfit = 0.05f;
inline constexpr int kRefits = 2;
// Noise that misled the lookup pulls the fit the same way, so a noisy first fit is repeated sooner.
inline constexpr float kFirstFitCaution = 1.5f;

// As the misfit grows from the first to the second, a point passes from
// the step's fit to the gradient peak, which clutter in the window disturbs less.
inline constexpr float kTrustedMisfit = 0.01f;
inline constexpr float kUntrustedMisfit = 0.035f;

// Curved cells are large, and leave this misfit for each unit of curvature.
inline constexpr float kCurvedSlack = 0.15f;
// The charts' own error is like that of this much noise, as a share of the contrast.
inline constexpr float kChartError = 0.0015f;
inline constexpr float kCurvedChartError = 30;  // times that, for each unit of curvature

// Missing pixels that amplify the noise more than this leave a point too unsure to end a chain.
inline constexpr float kWorstInflation = 19;

// --- Neighbours ---

// A second edge is tried where the first is clear and straight enough for a profile to describe it.
inline constexpr float kPairSignificance = 15;
inline constexpr float kPairCurvature = 0.12f;
inline constexpr int kPairSteps = 4;
inline constexpr float kNarrowestGap = 1.5f;  // px; a thinner line shows its area but not its width
// Beyond this width a neighbour's tail passes for more blur, and only the flanks give it away.
inline constexpr float kForgivingWidth = 1.1f;
// Unit white noise in the profile's differences: as it disturbs the fit, and the most it leaves
// over.
inline constexpr float kProfileNoise = 0.3f;
inline constexpr float kProfileLeftover = 0.21f;
// Shares of the profile's peak: how far a real edge is from Gaussian, which restrains the fit as
// noise does, and the misfits between which a point passes from the pair back to the peak.
inline constexpr float kPairDoubt = 0.003f;
inline constexpr float kTrustedPair = 0.005f;
inline constexpr float kUntrustedPair = 0.015f;
// A fit stops if a step expects to leave this misfit. On photographs, 99% of the trust survives.
constexpr float kHopelessPair[kPairSteps - 1] = {0.07f, 0.03f, 0.02f};

// --- Chains ---

// A patch's own curvature is noisy, and drags its position along. It counts from this many
// standard deviations; the turning over this many links each way then replaces it.
inline constexpr float kCurvatureSignificance = 2.5f;
inline constexpr int kTurningLinks = 3;
// Where the fit is trusted and nearly straight, a longer baseline takes 7% off the position's
// error.
inline constexpr float kGentleCurvature = 0.08f;
inline constexpr int kGentleTurningLinks = 6;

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
// On a curve tighter than this, in its own px, the fine octave does better.
inline constexpr float kTightestSoftCurve = 0.2f;

}  // namespace edgefold::tuning
