// Which way an image's structure runs at each place, and how clearly.
#pragma once

#include <array>
#include <vector>

#include "edgefold/image.hpp"

namespace ef {

enum class OrientationMethod {
  adaptive,    // chooses its scales at each place
  multiscale,  // Feng and Milanfar's fixed rule
  single,      // one block
};

struct OrientationOptions : ImageOptions {
  OrientationMethod method = OrientationMethod::adaptive;
  int window = 9;             // the side of the finest block, from 2 to 255 px
  std::optional<int> levels;  // scales, from 1 to 8; by default 5, 4 and 1 for the three methods
  int step = 1;               // the spacing of blocks, from 1 to 4096 px
  bool p_values = false;      // whether to fill Field::p_value
  // The distances between rows and between columns, in any unit; at most 100 times each other.
  // Angles are those in the specimen. `window` and `energy` count in the longer of the two.
  std::array<double, 2> spacing{1, 1};
};

// Row-major planes with a sample for each block. Block i is centred at i * step + (step - 1) / 2.
struct Field {
  std::ptrdiff_t width = 0, height = 0;  // the image's over `step`, rounded up
  std::vector<float> angle;      // along the structure, in (-pi/2, pi/2]; NaN without a gradient
  std::vector<float> coherence;  // from 0 to 1
  std::vector<float> energy;     // the mean squared gradient
  std::vector<float> p_value;  // the chance that the image's noise alone gives this much coherence
};

// Colour is read as luma.
Field orientation(const ImageView& image, const OrientationOptions& options = {});

// Slices of one shape, which are read in place.
struct VolumeView {
  // `slice_bytes` is from one slice to the next, if they are not packed.
  VolumeView(const ImageView& first_slice, std::ptrdiff_t slices,
             std::optional<std::ptrdiff_t> slice_bytes = {})
      : first(first_slice),
        depth(slices),
        slice_stride(slice_bytes.value_or(first.height * first.row_stride)) {}

  ImageView first;
  std::ptrdiff_t depth;         // at least 3
  std::ptrdiff_t slice_stride;  // bytes, of either sign
};

struct Orientation3DOptions {
  int window = 4;                          // the side of the finest block, from 2 to 255 voxels
  int levels = 4;                          // scales, from 1 to 5
  int step = 1;                            // the spacing of blocks, from 1 to 4096 voxels
  std::array<double, 3> spacing{1, 1, 1};  // between slices, rows and columns, as for an image
  std::optional<VolumeView> mask;  // one byte for each voxel, 0 where it is to count as missing
  int threads = 0;                 // 0 for the default; no result depends on it
};

// Slice after slice of row-major planes, with a sample for each block.
struct Field3D {
  std::ptrdiff_t width = 0, height = 0, depth = 0;  // the volume's over `step`, rounded up
  // x, y and z of a unit vector along the fibre, for each block in turn. y is down the rows, and
  // the sign means nothing. NaN without a gradient.
  std::vector<float> vector;
  std::vector<float> coherence;  // 1 for a round fibre; 0 for a sheet, a blob or noise
  std::vector<float> energy;     // the mean squared gradient
};

// Beside the result, it takes memory in proportion to one slice.
Field3D orientation3d(const VolumeView& volume, const Orientation3DOptions& options = {});

}  // namespace ef
