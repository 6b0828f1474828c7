// Finds the pieces of lines that lie near a box.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/vec2.hpp"
#include "contours/cell_index.hpp"

namespace edgefold::ridges {

// Items by their polarity and the square cells that they touch.
class Cells {
 public:
  // The item lies in the box between two corners.
  void add(std::int32_t item, bool dark, Vec2 a, Vec2 b) {
    for_rows(dark, a, b, 0, [&](int row, int left, int right) {
      for (int column = left; column <= right; ++column) added_.push_back({{row, column}, item});
    });
  }

  // After the last add().
  void sort() {
    index_ = {static_cast<std::int32_t>(added_.size()), [&](int k) { return added_[k].first; }};
    items_ = index_.order();
    for (std::int32_t& item : items_) item = added_[item].second;
  }

  // Visits the items within `margin` of a box, some of them more than once, and a few others.
  template <class Visit>
  void near(bool dark, Vec2 a, Vec2 b, double margin, Visit visit) const {
    for_rows(dark, a, b, margin, [&](int row, int left, int right) {
      for (auto [i, end] = index_.run(row, left, right); i < end; ++i) visit(items_[i]);
    });
  }

 private:
  static constexpr int kSide = 16;  // px

  template <class Visit>
  static void for_rows(bool dark, Vec2 a, Vec2 b, double margin, Visit visit) {
    const auto cell = [](double place) {
      return static_cast<int>(static_cast<std::uint32_t>(place + (1 << 22)) / kSide);
    };
    const int left = cell(std::min(a.x, b.x) - margin), right = cell(std::max(a.x, b.x) + margin);
    for (int y = cell(std::min(a.y, b.y) - margin); y <= cell(std::max(a.y, b.y) + margin); ++y)
      visit(2 * y + dark, left, right);
  }

  std::vector<std::pair<CellIndex::Cell, std::int32_t>> added_;
  CellIndex index_;
  std::vector<std::int32_t> items_;
};

}  // namespace edgefold::ridges
