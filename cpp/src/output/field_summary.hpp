// What a person reads off an orientation field: a histogram, a mean and a colour picture.
#pragma once

#include <complex>
#include <vector>

#include "image/statistics.hpp"

namespace edgefold::output {

// The blocks that count: those that are chosen and have an angle and a positive weight.
struct Votes {
  const float* angle;
  const bool* chosen;
  const double* weights;  // null for 1 each
  Index size;
};

// The total weight in each of `bins` equal parts of -pi/2 to pi/2.
std::vector<double> angle_histogram(const Votes& votes, int bins);

struct Resultant {
  std::complex<double> sum;  // of weight * exp(2i angle)
  double weight = 0;
  Index count = 0;
};

Resultant resultant(const Votes& votes);

struct FieldPlanes {
  const float *angle, *coherence;
  Index width;
};

// Writes an RGB pixel for each of the image's: hue from the angle and saturation from the coherence
// of block (rows[y], columns[x]), and brightness from the image's luma. Missing pixels are black.
void paint_field(const FieldPlanes& field, const Index* rows, const Index* columns,
                 const Tile& image, std::uint8_t* rgb);

}  // namespace edgefold::output
