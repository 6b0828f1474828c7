// The detector on a whole image of any size, for callers in C++.
#pragma once

#include "edgefold/edges.hpp"
#include "edges/detect.hpp"

namespace edgefold {

// Cuts an image of any size, and visits each tile with its halo, and the places that are its own.
void for_tiles(const Tile& image, Index halo,
               const std::function<void(const Tile&, const Bounds&)>& visit);

// White is that of the type if it has 8 or 16 bits, else the first that fits.
Transfer transfer_for(const Tile& image, ef::Transfer named);

// The mask and the transfer of `options` are not read.
ef::Edges detect_whole(const Tile& image, const EdgeManifold& manifold,
                       const ef::DetectOptions& options, const Transfer& transfer,
                       Detector& detector);

// The same, with the image's statistics, which are those of its opponent planes.
ef::Edges detect_whole(const Tile& image, Statistics statistics, const EdgeManifold& manifold,
                       const ef::DetectOptions& options, const Transfer& transfer,
                       Detector& detector);

}  // namespace edgefold
