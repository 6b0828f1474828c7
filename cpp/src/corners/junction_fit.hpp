// From a pixel to a sub-pixel corner near it, or to nothing.
#pragma once

#include <optional>

#include "corners/plane.hpp"

namespace edgefold::corners {

struct JunctionFit {
  double x, y, blur;  // in the plane's pixels
  double noise;       // of the plane, there
  bool is_crossing;   // of four squares, as on a chessboard
  bool is_exact;      // the model leaves next to nothing unexplained
};

// A candidate is most likely texture, and is dropped at the first sign of that. A place that the
// caller gave is most likely a corner, and may be a worse one.
enum class Start { candidate, given };

// Fits two crossing edges near (x, y), over as wide a disc as they explain. Gives nothing if they
// are too blurred for this octave, nearly parallel, or no better than one smooth arc.
std::optional<JunctionFit> fit_junction(const Plane& plane, Index x, Index y, Start start);

}  // namespace edgefold::corners
