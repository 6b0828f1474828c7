// Straight segments of edges.
#pragma once

#include <vector>

#include "edgefold/edges.hpp"

namespace ef {

// It runs from (x0, y0) to (x1, y1), with the bright side on the left as displayed.
struct Segment {
  double x0, y0, x1, y1;
  double length;
  double angle;     // from the first end to the second, from -pi to pi
  double contrast;  // the mean of its points'
  double rms;       // of their distances from it
};

struct SegmentOptions : ImageOptions {
  double min_length = 15;
  std::optional<double> min_contrast;  // in the image's units; by default a share of its range
  Transfer transfer = Transfer::linear;
};

// Longest first. An end that meets another segment is where their lines cross.
std::vector<Segment> segments(const ImageView& image, const SegmentOptions& options = {});

// The same for points that are already detected. Results are in their unit, but `min_length` is in
// px.
std::vector<Segment> segments(const Edges& edges, double min_length = 15, int threads = 0);

}  // namespace ef
