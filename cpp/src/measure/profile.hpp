// An outline unrolled along its fitted shape.
#pragma once

#include "measure/descent.hpp"

namespace edgefold::measure {

// Gives each foot a place along its shape. It is in px on a line or a circle, and roughly so on an
// ellipse. A curve is cut open opposite to the points that have weight.
class Unrolling {
 public:
  Unrolling(const Feet& feet, const Weights& weights);
  std::vector<double> places(const Feet& feet, double perimeter) const;

 private:
  double u_ = 0, v_ = 0;  // the direction of place 0
};

struct Station {
  std::size_t index;  // of its point
  double along;       // px from the first station
  double distance;    // from the shape
};

struct Profile {
  std::vector<Station> stations;  // in order
  double period;                  // from the first station round to itself; 0 on a line
};

// Of the points that have weight.
Profile profile_of(const Points& points, const Feet& feet, const Weights& weights,
                   double perimeter);

// Scales each station's weight by the length that it stands for, within half of the usual length.
void weigh_by_length(const Profile& profile, Weights& weights);

// Through the Gaussian filter of form gauges, which halves a wave that is `cutoff` long. Stations
// that are much closer than that are merged.
Profile filtered(const Profile& profile, double cutoff);

}  // namespace edgefold::measure
