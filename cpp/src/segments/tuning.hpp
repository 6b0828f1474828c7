// The constants of segments, each with its reason.
#pragma once

namespace edgefold::segments {

// The default floor on contrast is so many steps of quantisation, within these shares of the range.
// Fainter edges double the detector's time on a photograph, and few of them are straight.
inline constexpr double kFloorSteps = 12, kLeastShareOfRange = 0.05, kMostShareOfRange = 0.1;

// --- Pieces ---

// A chain is cut where a point lies this many px, plus its own deviation, from the chord.
inline constexpr double kTolerance = 1.5;
inline constexpr int kFewestPoints = 8;  // most of a photograph's chains have fewer
// Directions that differ by more than 17 degrees are not those of one line.
inline constexpr double kLeastCosine = 0.955;
// A piece takes in the points beyond its ends that are within this many px of its line.
inline constexpr double kInLine = 0.3;
// No edge is straighter than this many px, so no point may outweigh the rest by more.
inline constexpr float kLeastStd = 0.2f;

// --- Merging ---

// Pieces merge if no end must move farther than this, in px: about what the cuts allow.
inline constexpr double kLargestMove = 1.2;
// Gaps in px: any may be the first, and one where no other segment crosses the second. A longer gap
// at a junction would be bridged in one view and not in the next.
inline constexpr double kLongestBreak = 4, kLongestFade = 5.2;
inline constexpr double kSharpBlur = 1.5;  // px; beyond it, those three grow with the blur

// --- What counts ---

// The most for the standard error of a segment's offset, in px. Texture is short and unsure.
inline constexpr double kLargestError = 0.1;
// The most for its RMS over its length. An arc that turns by 32 degrees has this.
inline constexpr double kMostRagged = 0.021;

// --- Ends ---

// Points stop short of a right angle by up to so many px, which grow beyond kSharpBlur too, and so
// many more for each px of blur.
inline constexpr double kRounding = 3.3, kRoundingPerBlur = 2.5;
inline constexpr double kSharpTip = 3;      // times that, at most, for other angles
inline constexpr double kMostGrowth = 0.5;  // at each end, as a share of the length
inline constexpr double kLeastSine = 0.2;   // lines that are nearer to parallel cross nowhere sure

}  // namespace edgefold::segments
