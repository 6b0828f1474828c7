// Centre lines with their widths, and their paths and junctions.
#pragma once

#include <array>
#include <vector>

#include "edgefold/image.hpp"

namespace ef {

struct RidgePoint {
  double x, y;
  float angle;         // along the line, in (-pi / 2, pi / 2]
  float width;         // of the bar before it was blurred
  float blur;          // sigma of the Gaussian before the pixel's own aperture
  float contrast;      // of its middle over the nearer side, in the image's units; negative if dark
  float position_std;  // across the line
  float width_std;     // large where width and blur cannot be told apart
};

// About one point for each pixel of line. To select some, erase the others from a copy.
struct Ridges {
  std::vector<RidgePoint> points;
  double noise = 0;  // sigma of the image's noise, as estimated or given
};

enum class Polarity { both, bright, dark };

struct RidgeOptions : ImageOptions {
  Polarity polarity = Polarity::both;
  std::optional<std::array<double, 2>> widths;  // the least and the most to report, in px
  std::optional<double> blur;                   // of the optics, in px; by default it is measured
  std::optional<double> min_contrast;           // in the image's units
  std::optional<double> noise;  // sigma in the image's units; by default it is estimated
  Transfer transfer = Transfer::linear;
};

// Colour is taken as luma.
Ridges ridges(const ImageView& image, const RidgeOptions& options = {});

// Points in order along a line.
struct RidgePath : Ridges {
  bool closed = false;  // the last point leads back to the first, which is not repeated
  std::array<int, 2> ends_at{-1, -1};  // the junctions where it starts and ends, or -1
  double length = 0;                   // up to those
  double mean_width = 0;
};

// Each point is in one path. At a junction the straightest arms carry on.
struct RidgePaths {
  std::vector<RidgePath> paths;
  std::vector<std::array<double, 2>> junctions;  // x and y
};

RidgePaths contours(const Ridges& ridges);

// An image, row after row, that is 1 on thin lines along the paths.
std::vector<std::uint8_t> to_mask(const RidgePaths& paths, std::ptrdiff_t height,
                                  std::ptrdiff_t width);

}  // namespace ef
