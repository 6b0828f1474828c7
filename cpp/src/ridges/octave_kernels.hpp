// The kernels that compare a finer octave's sites with a coarser one's.
#pragma once

#include "ridges/records.hpp"

namespace edgefold::ridges {

struct OctaveSites {
  SiteColumns sites;
  int count;
  int top, left;  // of the level, in the whole octave
};

// For each square of 2 x 2 px of the coarser octave, the sites whose bars cover it: a bright one
// and a dark one. An entry is 0, or has an index + 1 in the bits of node::kIndex.
struct Cover {
  const std::int32_t* entries;
  int top, left, rows, columns;  // in squares
};

// Finer sites that run within a coarser one's bar, and along it.
struct Alongside {
  std::int32_t *fine, *coarse;
  int count = 0;
};

struct OctaveKernels {
  // Sets `explained` to 1 for the coarse sites that fine ones account for.
  void (*meet)(const OctaveSites& fine, const OctaveSites& coarse, int octaves_apart,
               const Cover& cover, float* explained, Alongside& alongside);
  // Drops the sites of which most are explained nearby. That is read a vector past both ends.
  void (*drop_explained)(const float* explained, int count, std::int32_t* flags);
};

}  // namespace edgefold::ridges
