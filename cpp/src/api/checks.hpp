// Checks of the public calls' arguments, with errors that name the argument and what was received.
#pragma once

#include "edgefold/image.hpp"
#include "image/tile.hpp"

namespace edgefold::api {

// The image with the options' mask. Checks both, and the options' threads.
Tile checked_tile(const ef::ImageView& image, const ef::ImageOptions& options);

void check_mask_size(Index height, Index width);  // of one that is to be drawn
void check_threads(int threads);
void check_range(const char* name, Index value, Index least, Index most);
void check_amount(const char* name, std::optional<double> value);  // finite and not negative

}  // namespace edgefold::api
