// The kernels by which a line's sites learn from their neighbours.
#pragma once

#include "ridges/records.hpp"

namespace edgefold::ridges {

struct Settling {
  int rows, columns;   // of the level
  float own_variance;  // see Level
  bool is_blur_known;
  float least_contrast;           // in normalised stored values
  float least_width, most_width;  // px of the octave
  // The floor against ripples is this share of the range across the line. If it is 0, the level's
  // stored pixels are not read.
  float share_of_range = 0;
  const float* pixels = nullptr;
  int stride = 0, scale = 1;
};

struct SettleKernels {
  // Takes rough tangents from the crests' headings.
  void (*start_course)(const SiteColumns& sites, int count, const Fits& fits);
  // Places the sites at their centres, cuts out those whose sides are out of sight, smooths the
  // rest without flattening bends, and takes the
  // tangents from it.
  void (*settle_course)(const SiteColumns& sites, int count, const Fits& fits,
                        const Settling& settling);
  // Gives the sites their other figures, across the line and smoothed along it. Keeps those that
  // are within the limits and like a line's.
  void (*settle_figures)(const SiteColumns& sites, int count, const Fits& fits,
                         const Settling& settling);
  // Keeps only runs of three or more.
  void (*drop_short_pieces)(std::int32_t* flags, int count);
};

}  // namespace edgefold::ridges
