// Any tile as rows of normalised floats, so that no stage needs a float copy of the image.
#pragma once

#include <vector>

#include "image/statistics.hpp"
#include "image/tile.hpp"

namespace edgefold {

inline constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

// The part of the whole image, reduced by `scale`, that a tile covers. Pixel i of the reduced
// image is centred at scale * i + (scale - 1) / 2 in the full one.
struct Octave {
  Octave(const Tile& tile, int reduction);

  int scale;
  Index top, left, height, width;

  // The variance, in reduced px squared, that reducing adds beyond a reduced pixel's aperture.
  double added_variance() const { return scale == 1 ? 0 : (1 + 2.0 / (scale * scale)) / 12; }
};

struct Rendering {
  bool opponents = false;  // colour becomes the three planes of kOpponentColours, instead of luma
  double srgb_white =
      0;  // if positive, values are sRGB codes up to this, and become light from 0 to 1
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
  void add_rows(Index first_row);
  void convert(Index y, Index rows, float* to, Index stride) const;

  const Tile& tile_;
  const Statistics& statistics_;
  Octave octave_;
  Rendering rendering_;
  int planes_;
  std::vector<float> channels_, rows_;
  std::vector<float> sum_, begun_;  // of a reduced row; and the first half of that of the next
  Index begun_row_ = -1;
};

}  // namespace edgefold
