// Contours of points in the public form.
#pragma once

#include "contours/contours.hpp"
#include "edgefold/edges.hpp"
#include "image/tile.hpp"

namespace edgefold {

Contours trace_contours(const ef::Edges& edges, int threads);

std::vector<std::uint8_t> mask_of(const ef::Edges& edges, const Contours& contours, Index height,
                                  Index width);

// The points at the indices from `first` up to `last`.
ef::Edges selection(const ef::Edges& edges, const std::int32_t* first, const std::int32_t* last);

}  // namespace edgefold
