// Several windows hold each occurrence, and only the best is to report it.
#pragma once

#include <vector>

#include "edgefold/manifold.hpp"
#include "manifold/find/feature.hpp"

namespace edgefold {

struct Sighting {
  ef::Match match;
  double rank;  // the highest reports: a window that is off centre may score as well, and measure
                // worse
  int cell;
  std::vector<float> coordinates;
};

// Takes them row by row, and returns the highest score first.
std::vector<ef::Match> each_once(const std::vector<Sighting>& sightings, const Feature& feature);

}  // namespace edgefold
