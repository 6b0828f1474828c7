// An image as the ground of a picture.
#pragma once

#include <utility>

#include "image/row_reader.hpp"

namespace edgefold::output {

// The values shown as black and as white. A few hot pixels do not darken the rest.
std::pair<float, float> display_range(RowReader& reader);

// Fills RGB rows with the image's luma in dim grey, each pixel a square `zoom` wide. Missing pixels
// are black.
void paint_backdrop(const Tile& image, int zoom, std::uint8_t* rgb);

}  // namespace edgefold::output
