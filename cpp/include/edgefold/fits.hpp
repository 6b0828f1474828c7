// Lines, circles, ellipses and calipers on edge points. Members that end in _std are standard
// errors.
#pragma once

#include <variant>

#include "edgefold/edges.hpp"

namespace ef {

enum class FitMethod {
  robust,         // the part's whole outline, without dust, burrs or other objects
  least_squares,  // all points, equally
  minimum_zone,   // all points, in the narrowest band
};

// At most one cut-off may be given. The outline then passes a Gaussian filter before its range from
// peak to valley, or its minimum zone, is found. The filter halves a wave at the cut-off.
struct FitOptions {
  FitMethod method = FitMethod::robust;
  std::optional<double> cutoff;  // a wavelength, in the points' unit
  std::optional<double> upr;     // undulations per revolution, of a circle or an ellipse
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

// Points may come in any order. Each throws std::invalid_argument if they are too few or do not
// determine the shape.
LineFit fit_line(const Edges& edges, const FitOptions& options = {});
CircleFit fit_circle(const Edges& edges, const FitOptions& options = {});
EllipseFit fit_ellipse(const Edges& edges, const FitOptions& options = {});

// The same for bare points in any unit. Errors then come from their scatter alone, and are NaN if
// there are only just enough of them.
LineFit fit_line(const std::vector<Position>& points, const FitOptions& options = {});
CircleFit fit_circle(const std::vector<Position>& points, const FitOptions& options = {});
EllipseFit fit_ellipse(const std::vector<Position>& points, const FitOptions& options = {});

// A fit, and the points that it was fitted to.
struct Shape {
  std::variant<LineFit, CircleFit, EllipseFit> fit;
  std::vector<std::int32_t> indices;  // into Edges::points
  // Of a circle or an ellipse: the eccentric anomaly at which its points start, and how far they
  // turn. Both run from +x to +y, so clockwise as displayed.
  double arc_start = 0, arc_sweep = 0;
  double arc_seen = 0;  // that, less the gaps between its arcs
};

// The circles, ellipses and straight sides that their points determine: longer contours first, and
// each in path order. Arcs of one circle are joined, and sides that meet extend to their corner.
std::vector<Shape> shapes(const Edges& edges, int threads = 0);

struct Crossing {
  double position, position_std;  // from the segment's start
  int polarity;                   // 1 from dark to bright, -1 from bright to dark
  double x, y;
  double contrast;  // bright minus dark, in the image's units
};

enum class Pick { all, first, last, strongest };

struct CaliperOptions {
  double width = 15;      // px, from 3 up, of the strip in which each edge is fitted
  int polarity = 0;       // 1 or -1 keeps only such crossings
  Pick pick = Pick::all;  // of those
};

// Where edges cross a segment, in order along it.
std::vector<Crossing> caliper(const Edges& edges, Position start, Position end,
                              const CaliperOptions& options = {});

}  // namespace ef
