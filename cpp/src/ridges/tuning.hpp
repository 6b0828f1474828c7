// The constants of ridges, each with its reason. Lengths are in px of the octave at hand.
#pragma once

namespace edgefold::ridges::tuning {

// Each octave measures lines up to about 6 of its px across.
inline constexpr int kOctaves = 4;

// --- Crests ---

// A crest stands this many times the noise above both its sides. Lower finds fainter lines, and
// costs time.
inline constexpr float kLeastProminence = 0.4f;

// The automatic floor on contrast, against banding, counts as the first times as much noise:
// smoothing halves a thin line, so a crest needs half the floor. All that reaches the caller's
// `min_contrast` must be measured, so that counts for less.
inline constexpr float kNoiseOfFloor = 1.25f;
inline constexpr float kNoiseOfGivenFloor = 0.15f;

// Near a diagonal both scan axes count, or a line would have gaps where it changes between them.
inline constexpr float kLeastShareOfBend = 0.7f;

// On a line, the lesser bend is below the first share of the greater, and the slope is below the
// second of the prominence for each px. On a spot one or the other is not.
inline constexpr float kRoundest = 0.6f;
inline constexpr float kSteepest = 0.4f;

// A crest's evidence is its prominence over the noise, less the first of these, and at most the
// second. A line needs the third in all. White noise begins to give lines at 8.
inline constexpr float kIdleProminence = 0.2f;
inline constexpr float kMostEvidence = 2.5f;
inline constexpr float kLineEvidence = 9;

// --- Bars ---

// The fit starts no narrower than this share of its blur, below which the shape is the same, and no
// sharper than about a pixel's own aperture.
inline constexpr float kNarrowest = 0.8f;
inline constexpr float kSharpest = 0.5f;

// Samples count in full up to this many blurs outside the bar and 1 px more, and fade over the next
// 2 px. Farther ones would add little but neighbours.
inline constexpr float kBlursSeen = 2.5f;

// How far the chart may be off, in blurs.
inline constexpr float kCentreDoubt = 0.3f;
inline constexpr float kBlurDoubt = 0.25f;
inline constexpr float kHalfWidthDoubt = 0.4f;

// Misfits, as shares of the bar's height: the least that any real blur has from a Gaussian, and one
// that is assumed until the profile's own is known.
inline constexpr float kLeastMisfit = 0.002f;
inline constexpr float kTrialMisfit = 0.01f;

// A profile gets a second step if its misfit is below this many times its first, in blurs.
inline constexpr float kMisfitOfStride = 0.05f;

// A bar whose half width is up to this many blurs is narrow, and from one more it is wide.
inline constexpr float kNarrowHalf = 0.7f;

// A bar's extent is that of the sharp one with the same second moment. Beyond the first, the next
// octave measures it better. Beyond the second, along its scan line, its sides are out of sight.
inline constexpr float kHandOverExtent = 6;
inline constexpr float kLargestExtent = 11;
// So is a side within this many blurs of the border.
inline constexpr float kBlursToBorder = 1.5f;

// A line's contrast is at least this share of the step between its sides. A halo's is less.
inline constexpr float kLeastShareOfStep = 0.2f;

// Resampling leaves ripples up to this many px of the image from an edge. The range that they are
// judged by is read there and halfway.
inline constexpr float kRippleReach = 14;

// A line ends where its contrast has fallen to this share of what it is a few sites farther in.
inline constexpr float kFaded = 0.5f;
inline constexpr int kFadingSites = 4;

// --- Along a line ---

// The share of its excess of curvature, times its arms, by which a site moves.
inline constexpr float kCourseSmoothing = 0.28f;
// The share of a variance that is left after smoothing.
inline constexpr float kSmoothedShare = 0.6f;
// A width whose deviation is this share of it is smoothed over five sites, and a sure one over
// three.
inline constexpr float kDoubtfulWidth = 0.05f;
// What no fit can know: the pixels' apertures are not Gaussian.
inline constexpr float kModelPositionError = 0.005f;
inline constexpr float kModelWidthError = 0.03f;

inline constexpr float kLeastWidth = 0.1f;  // noise can make the square negative

// --- Octaves ---

// A finer line with this share of a coarser one's contrast is what that one saw. With less, it is
// texture on it.
inline constexpr float kExplainingShare = 0.6f;
// It yields only to a coarser line that it does not outshine so many times, and that runs within
// so many radians of it.
inline constexpr float kOutshining = 2;
inline constexpr float kParallel = 0.72f;
// The choice is by a majority over this many sites each way, or a line would be ragged.
inline constexpr int kVotingSites = 2;

// --- Paths, in px of the image ---

inline constexpr float kWidest = 64;  // no reach grows beyond this width's

// Where lines cross, each loses its crest for a few times its width. The longest gap is the first
// and so many widths, but a short chain is unsure of its course, and has the third for each point.
inline constexpr float kLeastReach = 8;
inline constexpr float kReachInWidths = 3;
inline constexpr float kReachOfPoint = 1;
// Toward a wider line it is longer by this many times the difference, and at most doubled.
inline constexpr float kReachInOthers = 1.5f;

// Cosines of turns. Before junctions are sought, a gap is crossed only within 25 degrees. Arms
// there go straight on within 75, and ends that are left may turn by 105. A join leads at most the
// last share as far sideways as forward.
inline constexpr float kSurelyStraight = 0.9f;
inline constexpr float kStraightOn = 0.26f;
inline constexpr float kRoundCorner = -0.26f;
inline constexpr float kSidewaysShare = 0.5f;

// Meetings within the first and so many widths are one junction.
inline constexpr float kLeastJunction = 2;
inline constexpr float kJunctionInWidths = 1.5f;

// A path has a corner where it turns by 37 degrees within about its width.
inline constexpr float kCornerCosine = 0.8f;

// Arms that were linked stay so, unless another's cosine is greater by this.
inline constexpr float kFavourForLinked = 0.04f;

}  // namespace edgefold::ridges::tuning
