// The constants of the methods. Those of the adaptive method's Kalman filter were searched on noisy
// waves, rings, chirps and tiles, where the optimum is broad.
#pragma once

#include "image/tensor_kernels.hpp"

namespace edgefold::tuning {

inline constexpr GradientFilter kPaperFilter = GradientFilter::scharr;
inline constexpr GradientFilter kAdaptiveFilter = GradientFilter::farid;

// Of the binomials that halve gradients, tensors and the image.
inline constexpr int kGradientHalvingTaps = 4, kTensorHalvingTaps = 4, kImageHalvingTaps = 6;

// Gradient octaves. Octave 3 is at its best on a period of about 50 px.
inline constexpr int kGradientOctaves = 4;

// N gradients of pure noise have a squared coherence of about 2 / N. Below this over N, a
// measurement keeps only kDoubtfulShare of its precision.
inline constexpr float kChanceCoherence = 6;
inline constexpr float kDoubtfulShare = 0.05f, kVolumeDoubtfulShare = 0.4f;

// The least 1 - coherence^2, which bounds the precision of a clean pattern.
inline constexpr float kLeastIncoherence = 1e-4f;

// This share of the finer octaves' energy counts as noise, since that much may have been aliased.
inline constexpr float kAliasedShare = 0.002f;

// An octave that differs from the best finer one by more than this many of the latter's variances
// sees something else, such as shading across a texture. The excess adds to its variance.
inline constexpr float kExpectedConflict = 9;

// A drawn or thresholded edge is a staircase, which turns fine gradients towards the axes however
// many are pooled. So the finest octave's precision is at most this, times the square of the
// image's range in stairs. The bias goes with the square of a filter's bandwidth.
inline constexpr float kStaircasePrecision = 100, kStaircaseGainPerOctave = 16;

// In a volume's finest octave the least eigenvalue counts as noise only within these multiples of
// the noise that the slices show. More comes from a neighbouring fibre, which is no reason to pool
// more widely; less comes from chance, or from the terraces of a thresholded surface.
inline constexpr float kLeastNoise = 0.75f, kMostNoise = 1.5f;
inline constexpr double kStaircaseNoise = 0.2;  // in stairs

// N gradients of white noise have a line-likeness of more than this over sqrt(N) in one block of
// a hundred. Simulated.
inline constexpr float kChanceLineLikeness = 2.8f;

// Process noise is kExcessGain times the local mean of what the squared innovation has beyond
// kExpectedInnovation variances. That mean is over a Gaussian of this variance, in a level's px^2.
inline constexpr float kExpectedInnovation = 1.5f;
inline constexpr float kExcessGain = 2.5f;
inline constexpr double kExcessWindowVariance = 2, kVolumeExcessWindowVariance = 0.9;

// Floors that keep the gain defined where there is no data, in rad^2 and its inverse.
inline constexpr float kLeastProcessNoise = 1e-6f;
inline constexpr float kLeastPrecision = 1e-6f;

}  // namespace edgefold::tuning
