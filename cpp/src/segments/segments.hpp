// Straight segments among edge points.
#pragma once

#include "edgefold/segments.hpp"
#include "image/statistics.hpp"
#include "segments/stroke.hpp"

namespace edgefold::segments {

struct Segments {
  std::vector<ef::Segment> segments;     // longest first
  std::vector<std::int32_t> indices;     // of their points, in order along one after another
  std::vector<std::int64_t> offsets{0};  // where each starts in `indices`, and where the last ends
};

// No point is in two segments. A curve comes as chords, each within about a pixel of its points.
// Results are in the points' unit, in which a pixel is `pixel_size`, but `min_length` is in px.
// Throws std::invalid_argument for points that are not those of one image.
Segments find_segments(const Points& points, double pixel_size, double min_length, int threads);
Segments find_segments(const ef::Edges& edges, double min_length, int threads);

// The min_contrast with which to detect an image's edges, when only their segments are wanted.
double default_min_contrast(const Statistics& statistics);

}  // namespace edgefold::segments
