// Cuts chains of points into straight pieces.
#pragma once

#include <vector>

#include "contours/contours.hpp"
#include "segments/stroke.hpp"

namespace edgefold::segments {

// Points side by side in the chains' order.
struct Run {
  std::int32_t first, end;
  std::int32_t next = -1;  // in its piece
};

struct Piece {
  Stroke stroke;
  std::int32_t first_run, last_run;
  bool starts_at_crossing = false, ends_at_crossing = false;
};

struct Pieces {
  std::vector<Piece> list;
  std::vector<Run> runs;
};

// Each has one run.
Pieces straight_pieces(const Points& points, const Contours& chains, int threads);

}  // namespace edgefold::segments
