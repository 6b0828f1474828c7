// Places on pieces, and the search for those near a point.
#pragma once

#include "base/buffer.hpp"
#include "base/threads.hpp"
#include "contours/cell_index.hpp"
#include "contours/fixed_point.hpp"
#include "contours/tuning.hpp"
#include "segments/stroke.hpp"

namespace edgefold::segments {

struct Mark {
  std::int32_t x, y;
  std::int32_t piece;

  static Mark at(Vec2 offset, std::size_t piece) {
    return {to_fixed(offset.x), to_fixed(offset.y), static_cast<std::int32_t>(piece)};
  }
};

class Marks {
 public:
  // Their places are offsets from `origin`.
  Marks(const std::vector<Mark>& marks, Vec2 origin)
      : origin_(origin), cells_(static_cast<std::int32_t>(marks.size()), [&](std::int32_t k) {
          return CellIndex::Cell{marks[k].y >> kShift, marks[k].x >> kShift};
        }) {
    sorted_.reserve(marks.size());
    for (const std::int32_t k : cells_.order()) sorted_.push_back(marks[k]);
  }

  // Calls visit(piece) for each mark within `distance`.
  template <class Visit>
  void near(Vec2 place, double distance, Visit visit) {
    poll_();
    const auto [x, y, unused] = Mark::at(place - origin_, 0);
    const std::int32_t reach = to_fixed(std::clamp<double>(distance, 0, tuning::kLongestReach));
    std::size_t count = 0;  // they are listed first, as no branch could foresee which are near
    for (int row = (y - reach) >> kShift; row <= (y + reach) >> kShift; ++row) {
      const auto [first, end] = cells_.run(row, (x - reach) >> kShift, (x + reach) >> kShift);
      std::int32_t* const pieces = pieces_.grow(count + (end - first), count);
      for (std::int32_t k = first; k < end; ++k) {
        const std::int64_t dx = sorted_[k].x - x, dy = sorted_[k].y - y;
        pieces[count] = sorted_[k].piece;
        count += dx * dx + dy * dy < std::int64_t{reach} * reach;
      }
    }
    for (std::size_t k = 0; k < count; ++k) visit(pieces_.data()[k]);
  }

 private:
  static constexpr int kShift = kFractionBits + 4;  // cells of 16 px

  Vec2 origin_;
  CellIndex cells_;
  std::vector<Mark> sorted_;
  Buffer<std::int32_t> pieces_;
  InterruptPoll poll_;
};

}  // namespace edgefold::segments
