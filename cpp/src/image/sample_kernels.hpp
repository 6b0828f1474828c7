// What 8 x 8 blocks of an image say about its noise, range and quantisation.
#pragma once

namespace edgefold {

inline constexpr int kBlockSide = 8;
inline constexpr int kBlockPixels = kBlockSide * kBlockSide;

// Blocks side by side, so that a vector lane is a block. Pixels are row-major, and none is missing.
struct alignas(64) BlockGroup {
  static constexpr int kBlocks = 8;
  double pixels[kBlockPixels][kBlocks];
};

// All in the image's units.
struct BlockMeasures {
  double stored_value;      // any one of the block's
  double least_difference;  // between stored neighbours that differ
  double mean;
  double lowest, highest;    // single pixels
  double lowests, highests;  // how many pixels have that value
  double dark, bright;       // extremes that a 2 x 2 square or a whole line reaches: no outliers

  // Each is about sigma for white noise, and undefined for a constant block.
  double fine_noise;    // RMS about a quadratic surface
  double coarse_noise;  // the same, after binning by two
  double least_grain;   // the finest detail alone, in the quarter that has least
};

struct SampleKernels {
  // For colour, `values` are a mix of the channels and `stored` is the green one.
  void (*measure)(const BlockGroup& values, const BlockGroup& stored, BlockMeasures* measures);
};

}  // namespace edgefold
