// The octaves on which lines are sought, as stored planes.
#pragma once

#include <vector>

#include "image/row_reader.hpp"

namespace edgefold::ridges {

// An octave goes on for kMargin px past its border, and for a few into its holes, with the values
// nearby. So neither is a ridge, and a line is measured right up to them. Deeper in holes is NaN.
struct Level {
  static constexpr int kMargin = 8;

  int scale;
  image::Grid grid;  // in the whole image, reduced by `scale`
  float* pixels;     // the grid's first
  Index stride;
  bool has_holes;

  float* row(Index y) const { return pixels + y * stride; }

  // From a place in the whole octave to the same in the whole image.
  double in_image(double place) const { return scale * (place + 0.5) - 0.5; }
  // What a pixel's aperture and the reducing add to a blur's variance, in px of this octave.
  float own_variance() const { return 0.25f - 1.0f / (6 * scale * scale); }
};

// Of luma, normalised or in light as a RowReader gives it. Each octave halves the last.
class Levels {
 public:
  Levels(const Tile& tile, const Statistics& statistics, const Transfer& transfer, int count,
         int threads, Buffer<float>& memory);

  const Level& operator[](int octave) const { return levels_[octave]; }

 private:
  std::vector<Level> levels_;
};

}  // namespace edgefold::ridges
