// What joining paths and finding their junctions share.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ridges/paths.hpp"

namespace edgefold::ridges {

inline Place operator+(Place a, Place b) { return {a.x + b.x, a.y + b.y}; }
inline Place operator-(Place a, Place b) { return {a.x - b.x, a.y - b.y}; }
inline Place operator*(double factor, Place a) { return {factor * a.x, factor * a.y}; }
inline double dot(Place a, Place b) { return a.x * b.x + a.y * b.y; }
inline double cross(Place a, Place b) { return a.x * b.y - a.y * b.x; }
inline double norm(Place a) { return std::sqrt(dot(a, a)); }

// Where a run of points stops, and how it would go on.
struct LineEnd {
  Place place, ahead;  // the second is a unit vector
  double width;
  double reach;  // px: the longest gap that it may cross
  bool dark;
};

// Of the run `end / 2`: its first point, or its last if `end` is odd. It is as if up to `skipped`
// more were not there.
LineEnd end_of(const LinePoints& points, const Contours& runs, std::int32_t end, int skipped = 0);

// Items by the square cells that they touch. Cells are hashed, so that neither memory nor time
// depends on the image's area.
class Cells {
 public:
  explicit Cells(int side) : per_side_(1.0 / side) {}

  // The item lies in the box between two corners.
  void add(std::int32_t item, Place a, Place b) {
    for_cells(a, b, [&](std::uint32_t cell) { added_.push_back({cell, item}); });
  }

  // After the last add().
  void sort() {
    while (mask_ < added_.size()) mask_ = 2 * mask_ + 1;
    firsts_.resize(std::size_t{mask_} + 3), items_.resize(added_.size());
    for (const auto& [cell, item] : added_) ++firsts_[(cell & mask_) + 2];
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    for (const auto& [cell, item] : added_) items_[firsts_[(cell & mask_) + 1]++] = item;
  }

  // Visits the items that touch a box, some of them more than once, and a few others.
  template <class Visit>
  void near(Place a, Place b, Visit visit) const {
    for_cells(a, b, [&](std::uint32_t cell) {
      for (auto i = firsts_[cell & mask_]; i < firsts_[(cell & mask_) + 1]; ++i) visit(items_[i]);
    });
  }

 private:
  template <class Visit>
  void for_cells(Place a, Place b, Visit visit) const {
    const auto cell = [&](double place) {
      return static_cast<std::uint32_t>((place + (1 << 22)) * per_side_);
    };
    const std::uint32_t left = cell(std::min(a.x, b.x)), right = cell(std::max(a.x, b.x));
    for (std::uint32_t y = cell(std::min(a.y, b.y)); y <= cell(std::max(a.y, b.y)); ++y) {
      for (std::uint32_t x = left; x <= right; ++x) visit(y * 0x9E3779B1u + x);
    }
  }

  double per_side_;
  std::uint32_t mask_ = 1;
  std::vector<std::pair<std::uint32_t, std::int32_t>> added_;
  std::vector<std::size_t> firsts_;
  std::vector<std::int32_t> items_;
};

}  // namespace edgefold::ridges
