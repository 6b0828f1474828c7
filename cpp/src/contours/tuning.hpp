// The constants of joining contours, each with its reason.
#pragma once

namespace edgefold::tuning {

// A gap costs its length, and this much more for each px of that which does not lead along the
// tangents. Going round a tip then costs 2.75 times the distance between its sides.
inline constexpr float kDetourCost = 1.75f;

// The most that a gap may cost, in blurs: the sides of a tip fade out two or three blurs apart.
inline constexpr float kReachInBlurs = 8;
inline constexpr float kLeastReach = 4.5f;   // px of the octave: three missing points in a line
inline constexpr float kLongestReach = 400;  // px: of the softest edge that is ever detected

// A longer contour is surer of its course, and earns up to so many px more.
inline constexpr float kPointsPerEarnedPixel = 25, kMostEarned = 4;

// Points scatter along their edge, so a gap may lead this many px backward.
inline constexpr float kScatter = 0.5f;

// Tangents that close in by less than this many px in each px, 11 degrees, count as parallel.
inline constexpr float kLeastTaper = 0.2f;

// A contour of so many points may lose a spur from each end: up to an eighth of it, or the longest.
// Every fourth point is tried, and each that is cut off costs a little.
inline constexpr int kLongContour = 32, kPointsPerSpurPoint = 8, kLongestSpur = 100, kSpurStep = 4;
inline constexpr float kSpurCost = 0.15f;  // px

}  // namespace edgefold::tuning
