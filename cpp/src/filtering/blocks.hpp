// What every filter does around its own work: it reads a block of the image and a margin as planes
// of floats, and adds the changes to the result. Grids are in the whole image's coordinates.
#pragma once

#include "image/rows.hpp"
#include "image/statistics.hpp"

namespace edgefold::filtering {

using image::Grid;
using image::Plane;

inline Grid grown(const Grid& grid, Index margin) {
  return {grid.top - margin, grid.left - margin, grid.height + 2 * margin, grid.width + 2 * margin};
}

// The part of a block that lies in the grid that it was cut from.
inline Grid within(const Grid& block, const Grid& grid) {
  return {block.top, block.left, std::min(block.height, grid.top + grid.height - block.top),
          std::min(block.width, grid.left + grid.width - block.left)};
}

inline Tile channel_of(Tile image, int channel) {
  image.pixels.data = image.pixels.at(0, 0, channel);
  image.pixels.channels = 1;
  return image;
}

// The sample (y, x) of one channel.
inline float* at(const Plane& plane, Index y, Index x, int channel = 0) {
  const Grid& grid = plane.layout.grid;
  return plane.row(y) + channel * grid.stride() + (x - grid.left);
}

// One thread's planes for one block. Their memory serves its next block too.
class Scratch {
 public:
  // Its values are left over from other planes. Kernels may run a row over at either end.
  Plane plane(const Grid& grid, int channels);
  void release() { used_ = 0; }

 private:
  struct Piece {
    Buffer<float> memory;
    Index size = 0;
  };
  std::vector<Piece> pieces_;
  std::size_t used_ = 0;
};

inline constexpr Index kBlockStep = 8;

// Calls work(block, scratch) for blocks that fit the L2 cache and cover `grid`. They start at
// multiples of kBlockStep from its corner, and have such sides, so the last may reach beyond it.
// `margin` is what the work reads around each.
void for_blocks(const Grid& grid, Index margin, int threads,
                const std::function<void(const Grid&, Scratch&)>& work);

enum class Beyond { mirrored, missing };

// An image as planes that are filtered apart, in the working units of its statistics.
struct Source {
  Tile tile;
  const Statistics& statistics;
  bool turned;  // colour is read as the planes of kOpponentColours, and not as its channels

  int planes() const { return tile.pixels.colours(); }
  // `area` may reach beyond the tile.
  Plane read(const Grid& area, Beyond beyond, Scratch& scratch) const;
};

// Holes are filled from their rims to this depth, in px. Within that of the plane's own border, the
// values depend on where the border is.
inline constexpr int kFillDepth = 6;

// The same plane if it has no NaN.
Plane with_holes_filled(const Plane& plane, Scratch& scratch);

// A native, aligned copy of the pixels of `grid`, in any type, with packed rows.
struct Result {
  std::byte* pixels;
  PixelType type;
  Grid grid;
  Index row_stride;  // bytes
};

// Changes the result as `original` has changed into `filtered`, within `block`. So missing pixels
// stay as they are, and values keep digits that floats lack. Integers are dithered, which keeps
// their sum, and clipped.
void apply_changes(const Source& source, const Plane& original, const Plane& filtered,
                   const Grid& block, const Result& result, Scratch& scratch);

}  // namespace edgefold::filtering
