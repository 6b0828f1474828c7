// Lines, circles, ellipses and calipers on edge points. Members that end in _std are standard
// errors.
#pragma once

#include <variant>

#include "edgefold/edges.hpp"

namespace ef {

struct Position {
  double x, y;
};

struct Fit {
  double x, y;                // the centre; a line's is the weighted centre of its inliers
  double rms;                 // of the inliers' distances from the shape
  std::vector<bool> inliers;  // for each point given, whether it counted
};

struct LineFit : Fit {
  double angle;                  // from start to end, in (-pi/2, pi/2]
  Position start, end;           // the outermost inliers, on the line
  double offset_std, angle_std;  // the offset is across the line, at (x, y)
  double straightness;           // the range of the inliers' distances, from peak to valley
};

struct CircleFit : Fit {
  double radius;
  double x_std, y_std, radius_std;
  double roundness;  // as LineFit::straightness
};

struct EllipseFit : Fit {
  double major, minor;  // the semi-axes
  double angle;         // of the major axis, in (-pi/2, pi/2]
  double x_std, y_std, major_std, minor_std, angle_std;
  double form_error;  // as LineFit::straightness
};

// Each fits the shape that the most points lie on, in any order, and leaves the others out. They
// throw std::invalid_argument if the points are too few or do not determine the shape.
LineFit fit_line(const Edges& edges);
CircleFit fit_circle(const Edges& edges);
EllipseFit fit_ellipse(const Edges& edges);

// A fit, and the run of a contour that it was fitted to.
struct Shape {
  std::variant<LineFit, CircleFit, EllipseFit> fit;
  std::vector<std::int32_t> indices;  // into Edges::points, in path order
  // Of a circle or an ellipse: the eccentric anomaly at which its inliers start, and how far they
  // turn. Both run from +x to +y, so clockwise as displayed.
  double arc_start = 0, arc_sweep = 0;
};

// Splits every contour into shapes: longer contours first, and each in path order. Two sides that
// meet are extended to their corner.
std::vector<Shape> shapes(const Edges& edges, int threads = 0);

struct Crossing {
  double position, position_std;  // from the segment's start
  int polarity;                   // 1 from dark to bright, -1 from bright to dark
  double x, y;
};

// Where edges cross a segment, in order along it. Each is fitted in a strip of `width` >= 3 px.
std::vector<Crossing> caliper(const Edges& edges, Position start, Position end, double width = 15);

}  // namespace ef
