// Any tile as rows of normalised floats, so that no stage needs a float copy of the image.
#pragma once

#include <vector>

#include "image/pyramid.hpp"
#include "image/statistics.hpp"
#include "image/tile.hpp"
#include "image/transfer.hpp"

namespace edgefold {

inline constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

// Writes (stored - offset) * gain for so many rows from `y` on, with their channels interleaved.
void convert_rows(const ImageView& view, double offset, double gain, Index y, Index rows, float* to,
                  Index stride);

struct Rendering {
  bool opponents = false;  // colour becomes the three planes of kOpponentColours, instead of luma
  Transfer transfer = {};  // unless it is linear, values become light from 0 to 1
};

// Holds scratch rows: one for each thread.
class RowReader {
 public:
  RowReader(const Tile& tile, const Statistics& statistics, int scale = 1,
            Rendering rendering = {});

  // Writes the octave's `width` values of its row y (0 is the tile's first), as
  // (stored - offset) * gain unless they are light. Planes go `plane` apart. Missing pixels and
  // rows outside the tile are NaN. Reduced rows come quickest in order.
  void read(Index y, float* to, Index plane = 0);

  // The same for `count` rows of the tile, `stride` apart.
  void read_rows(Index y, Index count, float* to, Index stride, Index plane);

  const Octave& octave() const { return octave_; }
  int planes() const { return planes_; }

 private:
  void read_full_size(Index y, float* to, Index plane);
  void read_reduced(Index y, float* to, Index plane);

  const Tile& tile_;
  const Statistics& statistics_;
  Octave octave_;
  Rendering rendering_;
  int planes_;
  std::vector<float> channels_;
  image::Rows reduced_;  // unless the scale is 1
};

namespace image {

// The tile at full size, as a RowReader gives it, for the stages that work on Rows.
Rows pixels(const Tile& tile, const Statistics& statistics, int depth, Rendering rendering = {});

}  // namespace image

}  // namespace edgefold
