// What a mask leaves of a tile, so that work is spent on that alone.
#pragma once

#include "image/tile.hpp"

namespace edgefold {

// Whether the mask hides every pixel.
bool is_hidden(const Tile& tile);

// The smallest part that holds all that the mask shows, and up to `margin` px around that. If it
// shows nothing, that is the last pixel.
Tile shown_part(const Tile& tile, Index margin);

}  // namespace edgefold
