// Denoising in two steps. The cosines of overlapping patches are shrunk by what noise could
// explain. Then the SVD of that estimate's gradients chooses a cell, whose filter corrects it.
#pragma once

#include "filtering/blocks.hpp"
#include "filtering/noise_profile.hpp"

namespace edgefold::filtering {

// The arrays of denoise_filters.npz. denoise_kernels.hpp explains them.
struct Filters {
  const float* shrinkage;  // 2 x 64 x 4: at full size, and reduced
  const float* banks;      // 2 x kFilterCells x kFilterTaps: for white noise, and correlated
};

// With this many px around the result, a tile gives the whole image's answer. The tile and the
// result must start at multiples of kTileStep.
inline constexpr Index kDenoiseHalo = 128, kTileStep = 16;

void denoise(const Tile& tile, const NoiseProfile& profile, const Filters& filters, int threads,
             const Result& result);

}  // namespace edgefold::filtering
