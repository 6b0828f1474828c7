// How the noise grows with brightness.
#pragma once

#include "image/noise/cells.hpp"

namespace edgefold::noise {

// Photon noise has a variance that is linear in brightness. The line starts from the quiet cells.
struct Growth {
  explicit Growth(const Cells& cells);

  // Of the variance, at these levels.
  Values factors(const Values& levels) const;

  double slope = 0, quiet_level;
};

}  // namespace edgefold::noise
