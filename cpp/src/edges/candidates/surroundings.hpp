// What an edge must stand out from where it lies: the noise there, and the artefacts of stronger
// edges nearby. The kernels read it through surroundings.simd.hpp.
#pragma once

namespace edgefold {

struct Block;
struct NoiseMap;
struct Thresholds;

// For one octave, in normalised stored values. "Noise" is the sigma of the white noise that would
// give this octave's gradient filter the response that the real noise gives.
struct Surroundings {
  float least_noise = 0;       // of the first plane, anywhere
  float variances[3] = {};     // of each plane, where they are least
  float growth[2] = {1, 0};    // they are multiplied by [0] + [1] * level, where that is over 1
  float pixel_over_noise = 1;  // the sigma of a pixel's white noise, over the octave's noise

  float least_floor = 0;        // of a point's contrast, anywhere
  float share_of_range = 0;     // the floor is at least this share of the range nearby
  float strong_over_floor = 0;  // a strong point has this many times the floor

  // One block's floors and the factors of its noise, at nodes between every eighth pixel of the
  // whole octave and the one before it. Each is null if it does not vary. A node repeats the one
  // below it, so that the four around a pixel are one load.
  struct Node {
    float value, below;
  };
  static constexpr int kPitch = 8, kMostRows = 128 / kPitch + 2, kStride = 48;
  const Node *floors = nullptr, *noise_factors = nullptr;
  int top = 0, left = 0;  // of the first node in the block: from -7 to 0
};

// Room for a block's nodes, for each thread.
struct SurroundingNodes {
  using Nodes = Surroundings::Node[Surroundings::kMostRows * Surroundings::kStride];
  Nodes floors, noise_factors;

  // Returns the octave's `thresholds` with the nodes of a block whose pixels have been read.
  Thresholds survey(const Block& block, Thresholds thresholds, const NoiseMap& map, int scale);
};

struct SurroundingKernels {
  // Writes so many rows of `nodes`.
  void (*floors)(const Block& block, const Thresholds& thresholds, int rows, int columns,
                 Surroundings::Node* nodes);
};

}  // namespace edgefold
