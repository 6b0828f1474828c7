// The public fits: sizes, angles and standard errors from a shape and its covariance.
#pragma once

#include "measure/fit.hpp"
#include "measure/points.hpp"

namespace edgefold::measure {

// In the caller's unit.
ef::LineFit result_of(const Fit<Line>& found, const ScaledPoints& scaled);
ef::CircleFit result_of(const Fit<Circle>& found, const ScaledPoints& scaled);
ef::EllipseFit result_of(const Fit<Ellipse>& found, const ScaledPoints& scaled);

// The standard error of a size as a share of it, for the least certain size.
inline double doubt(const ef::LineFit&) { return 0; }
inline double doubt(const ef::CircleFit& f) { return f.radius_std / std::abs(f.radius); }
inline double doubt(const ef::EllipseFit& f) {
  // A flat ellipse can wrap itself round the noise of a straight run.
  return f.minor < 4 * f.rms ? 1 : std::max(f.major_std / f.major, f.minor_std / f.minor);
}

}  // namespace edgefold::measure
