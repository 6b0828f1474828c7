// Places on pieces, and the search for those near a point.
#pragma once

#include "base/threads.hpp"
#include "contours/grid.hpp"
#include "contours/tuning.hpp"
#include "segments/stroke.hpp"

namespace edgefold::segments {

struct Mark {
  std::int32_t x, y;
  float reach;
  std::int32_t piece;

  static Mark at(Vec2 offset, std::size_t piece, double reach = 0) {
    return {to_fixed(offset.x), to_fixed(offset.y),
            static_cast<float>(std::clamp<double>(reach, 0, tuning::kLongestReach)),
            static_cast<std::int32_t>(piece)};
  }
};

class Marks {
 public:
  // Their places are offsets from `origin`.
  Marks(const std::vector<Mark>& marks, Vec2 origin)
      : origin_(origin), grid_(marks.data(), static_cast<int>(marks.size()), kCellBits) {}

  // Calls visit(piece) for each mark within reach.
  template <class Visit>
  void near(Vec2 place, double reach, Visit visit) {
    poll_();
    const Mark from = Mark::at(place - origin_, 0, reach);
    const std::size_t count = grid_.near(from, pairs_, 0);
    for (std::size_t k = 0; k < count; ++k) visit(pairs_.data()[k].second->piece);
  }

 private:
  static constexpr int kCellBits = 4;

  Vec2 origin_;
  Grid<Mark> grid_;
  Buffer<Grid<Mark>::Pair> pairs_;
  InterruptPoll poll_;
};

}  // namespace edgefold::segments
