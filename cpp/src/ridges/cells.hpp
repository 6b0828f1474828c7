// Finds the pieces of lines that lie near a box.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "base/vec2.hpp"

namespace edgefold::ridges {

// Items by their polarity and the square cells that they touch. Cells are hashed, so that neither
// memory nor time depends on the image's area.
class Cells {
 public:
  // The item lies in the box between two corners.
  void add(std::int32_t item, bool dark, Vec2 a, Vec2 b) {
    for_cells(dark, a, b, 0, [&](std::uint32_t cell) { added_.push_back({cell, item}); });
  }

  // After the last add().
  void sort() {
    while (mask_ < added_.size()) mask_ = 2 * mask_ + 1;
    firsts_.resize(std::size_t{mask_} + 3), items_.resize(added_.size());
    for (const auto& [cell, item] : added_) ++firsts_[(cell & mask_) + 2];
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    for (const auto& [cell, item] : added_) items_[firsts_[(cell & mask_) + 1]++] = item;
  }

  // Visits the items within `margin` of a box, some of them more than once, and a few others.
  template <class Visit>
  void near(bool dark, Vec2 a, Vec2 b, double margin, Visit visit) const {
    for_cells(dark, a, b, margin, [&](std::uint32_t cell) {
      for (auto i = firsts_[cell & mask_]; i < firsts_[(cell & mask_) + 1]; ++i) visit(items_[i]);
    });
  }

 private:
  static constexpr int kSide = 16;  // px

  template <class Visit>
  static void for_cells(bool dark, Vec2 a, Vec2 b, double margin, Visit visit) {
    const auto cell = [](double place) {
      return static_cast<std::uint32_t>(place + (1 << 22)) / kSide;
    };
    const std::uint32_t left = cell(std::min(a.x, b.x) - margin),
                        right = cell(std::max(a.x, b.x) + margin);
    for (std::uint32_t y = cell(std::min(a.y, b.y) - margin);
         y <= cell(std::max(a.y, b.y) + margin); ++y) {
      for (std::uint32_t x = left; x <= right; ++x) visit((2 * y + dark) * 0x9E3779B1u + x);
    }
  }

  std::uint32_t mask_ = 1;
  std::vector<std::pair<std::uint32_t, std::int32_t>> added_;
  std::vector<std::size_t> firsts_;
  std::vector<std::int32_t> items_;
};

}  // namespace edgefold::ridges
