#include "image/mask.hpp"

namespace edgefold {
namespace {

bool shows_any(const ImageView& mask, Index y, Index first, Index last) {
  if (first >= last) return false;
  const std::byte* const at = mask.at(y, first);
  // A run that starts with 0 and equals itself shifted is all 0, and memcmp is vectorised.
  if (mask.column_stride == 1)
    return *at != std::byte{0} || std::memcmp(at, at + 1, last - first - 1);
  for (Index x = 0; x < last - first; ++x) {
    if (at[x * mask.column_stride] != std::byte{0}) return true;
  }
  return false;
}

}  // namespace

bool is_hidden(const Tile& tile) {
  for (Index y = 0; tile.mask.data && y < tile.pixels.height; ++y) {
    if (shows_any(tile.mask, y, 0, tile.pixels.width)) return false;
  }
  return tile.mask.data;
}

Tile shown_part(const Tile& tile, Index margin) {
  const ImageView& mask = tile.mask;
  const Index height = tile.pixels.height, width = tile.pixels.width;
  if (!mask.data || height * width == 0) return tile;
  Index top = 0, bottom = height;
  while (top < height - 1 && !shows_any(mask, top, 0, width)) ++top;
  while (bottom > top + 1 && !shows_any(mask, bottom - 1, 0, width)) --bottom;
  Index left = width - 1, right = 0;
  for (Index y = top; y < bottom; ++y) {
    if (shows_any(mask, y, 0, left)) {
      for (left = 0; tile.masked(y, left);) ++left;
    }
    if (shows_any(mask, y, right, width)) {
      for (right = width; tile.masked(y, right - 1);) --right;
    }
  }
  return tile.rows(tile.top + top - margin, tile.top + bottom + margin)
      .columns(tile.left + left - margin, tile.left + std::max(right, left + 1) + margin);
}

}  // namespace edgefold
